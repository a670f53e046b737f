"""A case put before a person, and who may decide it."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from policy.account import Account
from policy.decision import Decision
from policy.model import Model
from policy.money import Money, smallest_step
from policy.rules import Rule

Queue = Literal["billing", "risk"]


class Role(StrEnum):
    AGENT = "agent"
    BILLING = "billing"
    RISK = "risk"


class Brief(Model):
    """What the person is shown. It never changes: a changed case gets a new review."""

    queue: Queue
    decision: Decision
    account: Account
    api_calls: int | None
    customer_text: str
    agent_note: str = ""

    @property
    def approvable(self) -> Money | None:
        return None if Rule.DISPUTED in self.decision.rules else self.decision.refund


class Verdict(Model):
    approve: bool
    person: str
    role: Role
    amount_minor: int | None = None  # Less than was asked; None is all of it.
    fraudulent: bool = False
    comment: str = ""


class Review(Model):
    id: str
    ticket_id: int
    brief: Brief
    status: Literal["open", "approved", "rejected", "void", "used"]
    created_at: datetime
    verdict: Verdict | None = None
    void_reason: str = ""

    @property
    def approved_amount(self) -> Money | None:
        asked = self.brief.approvable
        if asked is None or self.verdict is None or not self.verdict.approve:
            return None
        return Money(minor=self.verdict.amount_minor or asked.minor, currency=asked.currency)


def refusal(review: Review, verdict: Verdict) -> str | None:
    """Why this verdict cannot be recorded, in words for the person who gave it."""
    asked = review.brief.approvable
    if verdict.role is Role.AGENT or (
        review.brief.queue == "risk" and verdict.role is not Role.RISK
    ):
        return "Only a risk analyst can decide this case."
    if review.status == "void":
        return f"This card is no longer valid: {review.void_reason}."
    if review.verdict:
        return f"This was already {'approved' if review.verdict.approve else 'rejected'}."
    if review.brief.decision.refund is None:
        return "There is no refund to decide here. Answer the customer in Zendesk."
    if not verdict.approve:
        return None
    if asked is None:
        return "The charge is disputed, so nobody can refund it."
    if verdict.amount_minor is not None and not 0 < verdict.amount_minor <= asked.minor:
        return f"The amount must be above zero and at most {asked}."
    if (verdict.amount_minor or 0) % (step := smallest_step(asked.currency)):
        return f"Stripe refunds this currency only in multiples of {step} minor units."
    if verdict.fraudulent and verdict.role is not Role.RISK:
        return "Only a risk analyst can mark a payment as fraudulent."
    return None
