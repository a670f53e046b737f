"""What Stripe and the fraud source say about one customer."""

from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from policy.model import Model
from policy.money import Money

DAY = timedelta(hours=24)

RefundStatus = Literal["pending", "succeeded", "failed"]


class FraudScore(Model):
    value: float = Field(ge=0, le=1)
    source: str


class Refund(Model):
    id: str
    amount_minor: int
    created: datetime
    status: RefundStatus | Literal["unconfirmed"]  # Reserved by us, with no word from Stripe yet.
    intent_id: str | None = None  # Set on the refunds that RefundOps made.


class Charge(Model):
    id: str
    customer_id: str
    amount: Money  # What was captured; for an uncaptured or failed charge, what was asked.
    usd_cents: int | None  # What `amount` settled as. None is unknown, never zero.
    created: datetime
    description: str = ""
    status: Literal["captured", "authorised", "pending", "failed"] = "captured"
    disputed: bool = False
    fraud_warning: bool = False
    unrecognised: bool = False  # So the customer said, on any ticket.
    refunded_minor: int = 0
    refunds: tuple[Refund, ...] = ()
    fraud: FraudScore | None = None
    payment_intent_id: str | None = None
    receipt_url: str | None = None

    @property
    def remainder_minor(self) -> int:
        if self.status != "captured":
            return 0
        return max(0, self.amount.minor - self.refunded_minor)

    def money(self, minor: int) -> Money:
        return Money(minor=minor, currency=self.amount.currency)

    def in_usd_cents(self, minor: int) -> int | None:
        """The dollar value of a part of this charge, rounded up so that limits err on holding."""
        if self.usd_cents is None or self.amount.minor == 0:
            return None
        return -(-minor * self.usd_cents // self.amount.minor)


class Subscription(Model):
    """One that is running: active, trialing, past due, unpaid or paused."""

    id: str
    name: str = ""
    period_end: datetime | None = None
    ending: bool = False  # Already set to end.
    latest_invoice_id: str | None = None


class Account(Model):
    """Every Stripe customer with the requester's address, taken as one."""

    customer_ids: tuple[str, ...] = ()
    charges: tuple[Charge, ...] = ()  # Newest first.
    subscriptions: tuple[Subscription, ...] = ()
    fraud: FraudScore | None = None
    complete: bool = True  # False where there were more charges than are read.

    def charge(self, charge_id: str | None) -> Charge | None:
        return next((charge for charge in self.charges if charge.id == charge_id), None)

    def with_charge(self, changed: Charge) -> "Account":
        charges = tuple(changed if charge.id == changed.id else charge for charge in self.charges)
        return self.model_copy(update={"charges": charges})

    def score_for(self, charge: Charge | None) -> FraudScore | None:
        return charge.fraud if charge and charge.fraud else self.fraud

    def is_duplicate(self, charge: Charge) -> bool:
        return bool(self.twins_of(charge))

    def twins_of(self, charge: Charge) -> tuple[str, ...]:
        """Like charges in the 24 hours before it, where both are captured and unrefunded."""
        return tuple(
            other.id
            for other in self.charges
            if _untouched(charge)
            and _untouched(other)
            and (other.amount, other.description) == (charge.amount, charge.description)
            and (other.created, other.id) < (charge.created, charge.id)
            and charge.created - other.created <= DAY
        )

    def refunded_usd_cents_since(self, since: datetime) -> int | None:
        """None where a refund's dollar value is unknown or some charges were not read."""
        values = [
            charge.in_usd_cents(refund.amount_minor)
            for charge in self.charges
            for refund in charge.refunds
            if refund.status != "failed" and refund.created > since
        ]
        if not self.complete or None in values:
            return None
        return sum(value or 0 for value in values)


def _untouched(charge: Charge) -> bool:
    return charge.status == "captured" and charge.refunded_minor == 0
