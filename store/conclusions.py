"""Committing a step: the case, its review and what is owed outside change together."""

from policy.limits import Policy
from policy.rules import Rule
from policy.steps import Step
from policy.turn import Conclusion
from store import audit, brakes, cases, decisions, ledger, outbox, reviews
from store.database import Connection


async def commit(connection: Connection, conclusion: Conclusion, policy: Policy) -> bool:
    """False, with nothing written, where the step was taken on a case that has since changed."""
    case, ticket_id = conclusion.case, conclusion.case.ticket_id
    async with connection.transaction():
        if not await cases.lock_at_version(connection, ticket_id, case.version - 1):
            return False
        if conclusion.step is not Step.FINISH_PAYMENT and any(
            payment.id not in case.told for payment in await ledger.of_ticket(connection, ticket_id)
        ):
            return False  # Reserved behind this step's back, as by the run before a reset.
        review = await reviews.live(connection, ticket_id)
        if review and conclusion.end_review:
            if review.status == "rejected" and conclusion.review_seen != "rejected":
                return False
            await reviews.end(connection, review, conclusion.end_review)
        obeyed_order = conclusion.step in (Step.RETRY, Step.CLOSE)
        await cases.save(connection, case, policy, obeyed_order=obeyed_order)
        await audit.record_steps(connection, ticket_id, conclusion.trace)
        if conclusion.decided:
            await decisions.record(connection, ticket_id, conclusion.decided)
            if conclusion.decided.decision.rules == (Rule.COMPANY_CAP,) and not case.shadow:
                await brakes.trip_cap(connection, ticket_id)
        if conclusion.new_review:
            await reviews.create(connection, ticket_id, conclusion.new_review)
        await audit.record(
            connection,
            ticket_id,
            "concluded",
            step=conclusion.step,
            state=case.state,
            error_code=case.error_code,
            replied=bool(conclusion.update and conclusion.update.reply),
            unconfirmed=case.unconfirmed,
        )
        await _owe(connection, conclusion)
    return True


async def _owe(connection: Connection, conclusion: Conclusion) -> None:
    ticket_id = conclusion.case.ticket_id
    if conclusion.update:
        await outbox.add(connection, ticket_id, "zendesk", "update", conclusion.update)
    if conclusion.note and not conclusion.case.closed:
        await outbox.add(connection, ticket_id, "zendesk", "note", {"text": conclusion.note})
    for comment_id in conclusion.comments_to_redact:
        await outbox.add(connection, ticket_id, "zendesk", "redact", {"comment_id": comment_id})
    if conclusion.escalation:
        await outbox.add(connection, ticket_id, "webhook", "escalation", conclusion.escalation)
    for alert in conclusion.alerts:
        await outbox.add(connection, ticket_id, "slack", "alert", alert)
