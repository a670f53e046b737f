"""Steps that need no model: parking, people's decisions, timers and the ticket's end."""

from collections.abc import Callable

from policy import replies
from policy.case import State
from policy.conversation import Question
from policy.errors import EXPLANATIONS, ErrorCode
from policy.handling.subscriptions import leave_to_a_person
from policy.steps import Step
from policy.turn import Alert, Turn

CLOSED_TICKET = "The ticket is closed: reach the customer, repay them by hand, and close the case."
_PERSON_HAS_IT = "A person has the ticket: repay by hand and close, or hand it back and retry."


def park(turn: Turn, code: ErrorCode, detail: str = "", *, tell: bool = True) -> None:
    """The messages and the request stay open, for the operator's retry."""
    turn.case.error_code = code
    turn.must_be_told = True
    turn.end_review = "the case was parked"
    text = f"{code}: {EXPLANATIONS[code]} {detail}".strip()
    turn.notes.append(f"Parked. {text}")
    turn.alerts.append(Alert(kind="parked", text=text))
    if tell and turn.case.last_reply != replies.WITH_OPERATOR:
        turn.say(replies.WITH_OPERATOR)


def _close(turn: Turn) -> None:
    case, snapshot = turn.case, turn.snapshot
    case.closed = snapshot.status == "closed"
    case.left_unanswered = case.closed and (
        case.state is not State.RESOLVED or bool(snapshot.conversation.new)
    )
    turn.drop_request("the ticket was closed, merged or deleted")
    case.error_code, case.team, case.taken_over = None, None, False
    case.handled = max(case.handled, snapshot.position)


def _reopen(turn: Turn) -> None:
    turn.case.left_unanswered = False
    if turn.case.replies_sent:
        turn.pass_to_tier2("The ticket was deleted with a request open, and is back.")
    else:  # Its messages are still new, and are answered next.
        turn.touches_ticket = False


def _stand_down(turn: Turn) -> None:
    case = turn.case
    turn.drop_request("a person took the ticket over")
    turn.touches_ticket = not case.taken_over
    turn.must_be_told = True
    case.error_code, case.team, case.taken_over = None, None, True
    case.handled = turn.snapshot.staff_position


def _take_back(turn: Turn) -> None:
    case = turn.case
    case.taken_over, case.follows, case.replies_sent = False, "other", 0
    case.question = Question(about="details")
    turn.touches_ticket = not turn.snapshot.conversation.new


def _retry(turn: Turn) -> None:
    case = turn.case
    if case.error_code is ErrorCode.REFUND_FAILED and turn.snapshot.status == "closed":
        park(turn, case.error_code, CLOSED_TICKET, tell=False)
        return
    if case.error_code is ErrorCode.REFUND_FAILED and case.taken_over:
        if not turn.snapshot.handed_back:
            park(turn, case.error_code, _PERSON_HAS_IT, tell=False)
            return
        case.taken_over = False
    if case.error_code is ErrorCode.REFUND_FAILED and (failed := turn.snapshot.failed_request):
        if case.request and case.request.comment_id != failed.comment_id:
            case.team = case.team or "tier2"
            turn.notes.append("For tier 2. A later request on this ticket is still undecided.")
        # Money that bounced once goes out again only on a person's word.
        case.queue, case.follows = "billing", "review"
        # The first payment dealt with any cancellation. Today's subscription may be another.
        case.request = failed.model_copy(update={"cancel_comment_id": None})
    if case.error_code is ErrorCode.REPLY_LIMIT:
        case.replies_sent = 0
    case.told = {id_: "unknown" if t == "given_up" else t for id_, t in case.told.items()}
    case.error_code = None
    turn.touches_ticket = False


def _decline(turn: Turn) -> None:
    case, review = turn.case, turn.snapshot.review
    still_to_cancel = case.request and case.request.cancel_comment_id and not case.has_cancelled
    turn.drop_request("it was rejected")
    case.hitl_approved, case.follows = False, "decline"
    turn.say(replies.REJECTED)
    turn.must_be_told = True
    if still_to_cancel:
        leave_to_a_person(turn, "The customer also asked to cancel.")
    if review and review.verdict and review.brief.decision.charge:
        case.refused_charge_ids.append(review.brief.decision.charge.id)
        reason = review.verdict.comment or "No reason was given."
        turn.notes.append(f"Rejected by {review.verdict.person}. {reason}")


def _ignore(turn: Turn) -> None:
    turn.case.handled = max(turn.case.handled, turn.snapshot.position)


def _time_out(turn: Turn) -> None:
    case = turn.case
    if case.state is State.AWAITING_CUSTOMER:
        turn.drop_request("the customer did not answer")
        if any(m.author in ("refundops", "staff") for m in turn.snapshot.conversation.earlier):
            case.unconfirmed = True
        else:
            turn.pass_to_tier2("Our question was only drafted, so the customer has had no answer.")
    elif case.reminded:
        park(turn, ErrorCode.APPROVAL_TIMEOUT)
    else:
        case.reminded, turn.touches_ticket = True, False
        hours = turn.policy.approval_timeout_hours - turn.policy.approval_reminder_hours
        text = f"Still undecided. It will be parked in {hours:g} hours."
        turn.alerts.append(Alert(kind="reminder", text=text))


PLAIN_STEPS: dict[Step, Callable[[Turn], None]] = {
    Step.CLOSE: _close,
    Step.REOPEN: _reopen,
    Step.STAND_DOWN: _stand_down,
    Step.TAKE_BACK: _take_back,
    Step.RETRY: _retry,
    Step.DECLINE: _decline,
    Step.IGNORE: _ignore,
    Step.STOP_REPLYING: lambda turn: park(turn, ErrorCode.REPLY_LIMIT),
    Step.TIME_OUT: _time_out,
}
