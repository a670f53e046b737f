"""Telling the customer how a payment stands."""

from collections.abc import Sequence
from copy import copy

from policy import replies
from policy.account import Subscription
from policy.decision import Request
from policy.errors import ErrorCode
from policy.handling.lifecycle import CLOSED_TICKET, park
from policy.payment import OVERTAKEN, Payment
from policy.turn import Alert, Decided, Turn

_HANDS_OFF = "Do not refund by hand."
_OVERTAKEN = (
    "It is sent no more, because of a later refund by hand, dispute or fraud warning."
    " Look at the customer's charges in Stripe before paying anything."
)


def report_payment(turn: Turn, payment: Payment, *, gave_up: bool = False) -> None:
    case, grant = turn.case, payment.grant
    heard = case.told.get(payment.id)
    turn.must_be_told = True
    if heard is None:
        turn.drop_request("the request changed")
        case.handled = max(case.handled, payment.request.position)
        case.charge_id, case.follows = grant.charge.id, "other"
        case.refund_usd_cents = grant.charge.in_usd_cents(grant.amount.minor)
        if grant.review_id:
            case.hitl_approved = True
    case.told[payment.id] = "unknown" if payment.is_open else payment.status
    what = f"The refund of {grant.amount} on {grant.charge.id} ({payment.id})"
    is_overtaken = payment.failure == OVERTAKEN
    if payment.status == "failed" and is_overtaken:  # The customer may well have the money.
        park(turn, ErrorCode.REFUND_FAILED, f"{what} was never made. {_OVERTAKEN}")
    elif payment.status == "failed":
        turn.say(replies.PAYMENT_FAILED)
        advice = CLOSED_TICKET if turn.snapshot.status == "closed" else ""
        detail = f"{what} failed: {payment.failure}. {advice}"
        park(turn, ErrorCode.REFUND_FAILED, detail, tell=False)
    elif payment.is_open:
        if heard is None:
            turn.say(replies.PAYMENT_DELAYED)
            turn.notes.append(f"{what} is unconfirmed, and may still happen. {_HANDS_OFF}")
        if gave_up:
            case.told[payment.id] = "given_up"
            detail = f"{what} is unconfirmed. {_OVERTAKEN if is_overtaken else ''}"
            park(turn, ErrorCode.REFUND_UNKNOWN, detail, tell=False)
    else:
        if case.error_code is (
            ErrorCode.REFUND_FAILED if heard == "failed" else ErrorCode.REFUND_UNKNOWN
        ):
            case.error_code = None
        if heard == "failed":
            if case.request and case.request.proposal.charge_id == grant.charge.id:
                turn.drop_request("the earlier refund went through after all")
            text = f"{what} went through after it had counted as failed. Was it also repaid?"
            turn.alerts.append(Alert(kind="notice", text=text))
        pending, discreet = payment.status == "pending", not payment.request.writer_is_requester
        turn.say(replies.refunded(grant.amount, grant.charge, pending=pending, discreet=discreet))


def mention_subscription(turn: Turn, request: Request, running: Sequence[Subscription]) -> None:
    if request.writer_is_requester and any(not subscription.ending for subscription in running):
        turn.say(replies.SUBSCRIPTION_RUNS)


def expected_template(turn: Turn, decided: Decided) -> str | None:
    """What will be said if this refund is paid, so that QA can word it meanwhile."""
    charge, refund = decided.decision.charge, decided.decision.refund
    if charge is None or refund is None or decided.request.cancel_comment_id:
        return None
    rehearsal = copy(turn)
    rehearsal.paragraphs = [*turn.paragraphs]
    rehearsal.say(replies.refunded(refund, charge, pending=False, discreet=False))
    mention_subscription(rehearsal, decided.request, decided.facts.account.subscriptions)
    return rehearsal.template
