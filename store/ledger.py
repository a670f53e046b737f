"""The refund ledger. Money moves only for a row that `reserve` has committed."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Literal
from uuid import uuid4

from psycopg.rows import DictRow

from policy.account import Account, Charge, RefundStatus
from policy.decision import Facts, Request
from policy.limits import Mode, Policy
from policy.model import Model
from policy.payment import OVERTAKEN, Grant, Payment, authorise, with_payments
from policy.turn import Decided
from store import audit, brakes, cases, decisions, disputes, outbox, reviews
from store.database import Connection, jsonb, lock, many, now, one

_LONGEST_HOLD = timedelta(minutes=10)


class ChargeBlockedError(Exception):
    """An earlier refund of the charge is unconfirmed, and waiting for it could take weeks."""


class Claim(Model):
    """A request to pay, and the state of the ticket that it rests on."""

    ticket_id: int
    case_version: int
    position: int
    request: Request
    # As last read. They only say what to read again.
    customer_ids: tuple[str, ...]
    charge: Charge
    review_id: str | None = None
    api_calls: int | None = None  # As the approver saw it.
    trace: tuple[str, ...] = ()  # The steps of the run that proposed it.


class Reservation(Model):
    # Stale: the ticket has changed. Held: payments are paused, or the charge has an open intent.
    result: Literal["reserved", "refused", "stale", "held"]
    payment: Payment | None = None
    decided: Decided | None = None


def _payment(row: DictRow) -> Payment:
    return Payment.model_validate(row | row["context"])


async def reserve(
    connection: Connection,
    claim: Claim,
    account: Account,
    api_calls: int | None,
    policy: Policy,
    mode: Mode,
) -> Reservation:
    """Decide again under lock, counting what other tickets have reserved, and record the intent."""
    async with connection.transaction():
        for customer_id in sorted(account.customer_ids):
            await lock(connection, f"customer:{customer_id}")
        if claim.review_id is None:
            await lock(connection, "company-wide caps")
        current = await cases.lock_at_version(connection, claim.ticket_id, claim.case_version)
        if earlier := await find_for_claim(connection, claim):
            return Reservation(result="reserved", payment=earlier)
        review = await reviews.live(connection, claim.ticket_id) if claim.review_id else None
        approved = review and review.id == claim.review_id and review.status == "approved"
        if not current or (claim.review_id and not approved):
            return Reservation(result="stale")
        if await _has_untold_payment(connection, claim.ticket_id):
            return Reservation(result="stale")
        facts = await current_facts(connection, account, api_calls, mode)
        decision, grant = authorise(claim.request, facts, policy, review)
        decided = Decided(request=claim.request, facts=facts, decision=decision)
        if grant is None:
            return Reservation(result="refused", decided=decided)
        if facts.brakes.paused or mode == "shadow":
            return Reservation(result="held")
        if ahead := await _open_payment(connection, grant.charge.id):
            if ahead.may_be_sent(facts.now) and facts.now - ahead.created_at < _LONGEST_HOLD:
                return Reservation(result="held")
            raise ChargeBlockedError(
                f"That is {ahead.id} of ticket {ahead.ticket_id}, on the same charge."
                " Retry this case once it is settled."
            )
        await audit.record_steps(connection, claim.ticket_id, claim.trace)
        await decisions.record(connection, claim.ticket_id, decided)
        if grant.review_id:
            await reviews.use(connection, grant.review_id)
        payment = await _insert(connection, claim, grant, account)
        return Reservation(result="reserved", payment=payment)


async def current_facts(
    connection: Connection, account: Account, api_calls: int | None, mode: Mode
) -> Facts:
    """A reading of Stripe, plus all that Postgres knows and the reading may have missed."""
    rows = await many(
        connection,
        "SELECT * FROM payments WHERE customer_id = ANY(%s)",
        [list(account.customer_ids)],
    )
    account = with_payments(account, map(_payment, rows))
    return Facts(
        account=await disputes.mark_charges(connection, account),
        api_calls=api_calls,
        now=await now(connection),
        brakes=await brakes.read(connection, mode),
    )


async def find_for_claim(connection: Connection, claim: Claim) -> Payment | None:
    """The intent that this request already has. Only a new approval gets past a failed one."""
    row = await one(
        connection,
        "SELECT * FROM payments WHERE ticket_id = %s AND comment_id = %s AND charge_id = %s"
        " AND (status <> 'failed' OR review_id IS NOT DISTINCT FROM %s)"
        " ORDER BY created_at DESC LIMIT 1",
        [
            claim.ticket_id,
            claim.request.comment_id,
            claim.request.proposal.charge_id,
            claim.review_id,
        ],
    )
    return _payment(row) if row else None


async def _has_untold_payment(connection: Connection, ticket_id: int) -> bool:
    """Reserving leaves the case's version as it is, so a step can be current and not know of it."""
    query = (
        "SELECT 1 FROM payments JOIN cases USING (ticket_id)"
        " WHERE ticket_id = %s AND memory->'told'->id IS NULL"
    )
    return await one(connection, query, [ticket_id]) is not None


async def _open_payment(connection: Connection, charge_id: str) -> Payment | None:
    query = "SELECT * FROM payments WHERE charge_id = %s AND status IN ('reserved', 'unknown')"
    row = await one(connection, query, [charge_id])
    return _payment(row) if row else None


async def _insert(connection: Connection, claim: Claim, grant: Grant, account: Account) -> Payment:
    context = {"grant": grant, "request": claim.request, "subscriptions": account.subscriptions}
    values = {
        "id": f"ri_{uuid4().hex}",
        "ticket_id": claim.ticket_id,
        "comment_id": claim.request.comment_id,
        "customer_id": grant.charge.customer_id,
        "charge_id": grant.charge.id,
        "amount_minor": grant.amount.minor,
        "currency": grant.amount.currency,
        "usd_cents": grant.charge.in_usd_cents(grant.amount.minor),
        "reason": grant.reason,
        "authority": grant.authority,
        "review_id": grant.review_id,
    }
    (row,) = await many(
        connection,
        """
        INSERT INTO payments (id, ticket_id, comment_id, customer_id, charge_id, amount_minor,
                              currency, usd_cents, reason, authority, review_id, context)
        VALUES (%(id)s, %(ticket_id)s, %(comment_id)s, %(customer_id)s, %(charge_id)s,
                %(amount_minor)s, %(currency)s, %(usd_cents)s, %(reason)s, %(authority)s,
                %(review_id)s, %(context)s)
        RETURNING *
        """,
        values | {"context": jsonb(context)},
    )
    await audit.record(connection, claim.ticket_id, "payment_reserved", payment=values)
    return _payment(row)


async def find(connection: Connection, payment_id: str) -> Payment | None:
    row = await one(connection, "SELECT * FROM payments WHERE id = %s", [payment_id])
    return _payment(row) if row else None


async def get(connection: Connection, payment_id: str) -> Payment:
    (row,) = await many(connection, "SELECT * FROM payments WHERE id = %s", [payment_id])
    return _payment(row)


async def of_ticket(connection: Connection, ticket_id: int) -> Sequence[Payment]:
    rows = await many(
        connection, "SELECT * FROM payments WHERE ticket_id = %s ORDER BY created_at", [ticket_id]
    )
    return [_payment(row) for row in rows]


async def mark_sent(connection: Connection, payment: Payment) -> bool:
    """Committed before Stripe is called. False where it has changed since it was read."""
    row = await one(
        connection,
        "UPDATE payments SET status = 'unknown', first_sent_at = coalesce(first_sent_at, now())"
        " WHERE id = %s AND status = %s AND failure = %s RETURNING id",
        [payment.id, payment.status, payment.failure],
    )
    return row is not None


async def hold_back(connection: Connection, payment_id: str) -> Payment:
    """It is sent no more. If it was sent before, it stays open: that may yet take effect."""
    async with connection.transaction():
        row = await one(
            connection,
            "UPDATE payments SET failure = %s WHERE id = %s AND failure = ''"
            " AND status IN ('reserved', 'unknown') RETURNING ticket_id, status",
            [OVERTAKEN, payment_id],
        )
        if row:
            await audit.record(
                connection, row["ticket_id"], "payment_held_back", payment_id=payment_id
            )
            if row["status"] == "reserved":
                return await settle(connection, payment_id, "failed", None, OVERTAKEN)
        return await get(connection, payment_id)


async def settle(
    connection: Connection,
    payment_id: str,
    status: RefundStatus,
    stripe_refund_id: str | None,
    failure: str = "",
) -> Payment:
    """Answers come in any order, so a payment only moves forward: pending, succeeded, failed."""
    async with connection.transaction():
        row = await one(
            connection,
            """
            UPDATE payments
            SET status = %(status)s, stripe_refund_id = %(refund)s,
                failure = CASE WHEN %(status)s = 'failed' AND failure = %(overtaken)s
                               THEN failure ELSE %(failure)s END,
                settled_at = now(), revived = revived OR status = 'failed'
            WHERE id = %(id)s AND (
                status IN ('reserved', 'unknown')
                OR (status = 'failed' AND stripe_refund_id IS NULL AND %(refund)s::text IS NOT NULL)
                OR (stripe_refund_id = %(refund)s AND status NOT IN (%(status)s, 'failed')
                    AND %(status)s <> 'pending')
            )
            RETURNING *
            """,
            {"id": payment_id, "status": status, "refund": stripe_refund_id}
            | {"failure": failure, "overtaken": OVERTAKEN},
        )
        if row is None:
            return await get(connection, payment_id)
        await audit.record(
            connection,
            row["ticket_id"],
            f"payment_{status}",
            payment_id=payment_id,
            stripe_refund_id=stripe_refund_id,
            failure=failure,
        )
        if status == "succeeded":
            about = {"payment_id": payment_id}
            await outbox.add(connection, row["ticket_id"], "stripe", "credit_note", about)
        if row["review_id"]:
            await outbox.refresh_card(connection, row["ticket_id"], row["review_id"])
        return _payment(row)
