"""What a ticket needs next, judged from Zendesk and Postgres alone.

Signals only say that something may have changed. So a lost, repeated or forged one, a workflow
reset and a restart from nothing all lead to the same step.
"""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from policy.case import Case, State
from policy.conversation import Conversation
from policy.decision import Request
from policy.errors import ErrorCode
from policy.limits import Mode, Policy
from policy.model import Model
from policy.payment import Payment
from policy.review import Review

Order = Literal["retry", "close"]

# These outlive the ticket: its closing does not put the money right.
_MONEY_ERRORS = (ErrorCode.REFUND_UNKNOWN, ErrorCode.REFUND_FAILED)


class Standing(Model):
    """What an update of the Zendesk ticket has to know of it."""

    updated_at: str
    status: str
    priority: str | None
    group_id: int | None
    tags: tuple[str, ...]
    position: int
    staff_position: int


class Snapshot(Model):
    case: Case
    policy: Policy
    now: datetime
    mode: Mode = "live"
    publishes_escalations: bool = False
    conversation: Conversation = Conversation()
    status: Literal["open", "solved", "closed"] = "open"  # Deleted and merged count as closed.
    position: int = 0  # Of the newest public comment that is not ours.
    staff_position: int = 0  # Of the newest public reply by a person.
    standing: Standing | None = None
    handed_back: bool = False
    pasted_live_key: bool = False
    comments_to_redact: tuple[int, ...] = ()
    review: Review | None = None
    payment: Payment | None = None  # One with news for the customer.
    unconfirmed_payment: Payment | None = None  # One that Stripe has yet to answer for.
    failed_request: Request | None = None  # That of the newest failed payment.
    order: Order | None = None
    paused: bool = False
    owes: tuple[str, ...] = ()  # The vendors for which the outbox holds something.


class Step(StrEnum):
    DELIVER = "deliver"
    FINISH_PAYMENT = "finish_payment"
    CLOSE = "close"
    REOPEN = "reopen"
    STAND_DOWN = "stand_down"
    TAKE_BACK = "take_back"
    RETRY = "retry"
    DECLINE = "decline"
    IGNORE = "ignore"
    STOP_REPLYING = "stop_replying"
    RUN_AGENTS = "run_agents"
    PAY_APPROVED = "pay_approved"
    DECIDE_AGAIN = "decide_again"
    TIME_OUT = "time_out"
    WAIT = "wait"


def next_step(snapshot: Snapshot) -> Step:
    step = needed_step(snapshot)
    # Shadow mode watches new tickets. Cases from before it wait, untouched, until it ends.
    case = snapshot.case
    only_seen = case.shadow and case.state in (State.TAKEN_OVER, State.RESOLVED)
    watched = not snapshot.payment and (only_seen or not case.version)
    if snapshot.mode == "shadow" and (not watched or step is Step.TAKE_BACK):
        return Step.WAIT
    return step


def needed_step(snapshot: Snapshot) -> Step:
    case = snapshot.case
    if "zendesk" in snapshot.owes:
        return Step.DELIVER
    if snapshot.payment:
        return Step.FINISH_PAYMENT
    if snapshot.order:
        return Step.RETRY if snapshot.order == "retry" else Step.CLOSE
    if snapshot.status == "closed":
        finished = case.closed and case.state is not State.PARKED
        return Step.WAIT if finished or case.error_code in _MONEY_ERRORS else Step.CLOSE
    if snapshot.staff_position > case.handled:
        return Step.STAND_DOWN
    if case.state is State.PARKED:
        return Step.WAIT
    if case.taken_over:
        return Step.TAKE_BACK if snapshot.handed_back else Step.WAIT
    return _next_step_in_conversation(snapshot)


def _next_step_in_conversation(snapshot: Snapshot) -> Step:
    case, review = snapshot.case, snapshot.review
    if snapshot.status == "solved" and not case.version:  # By a person, before we saw it.
        return Step.CLOSE
    if case.closed and case.left_unanswered:
        return Step.REOPEN
    if review and review.status == "rejected":
        return Step.DECLINE
    # Before any new message, which must not get a waiting request past its reviewer.
    if case.queue and (review is None or review.status in ("void", "used")):
        return Step.DECIDE_AGAIN
    if snapshot.conversation.new:
        last_reply = case.replies_sent >= snapshot.policy.max_replies_per_ticket - 1
        return Step.STOP_REPLYING if last_reply and not case.queue else Step.RUN_AGENTS
    if snapshot.position > case.handled or not case.version:
        return Step.IGNORE
    if review and review.status == "approved":
        return Step.WAIT if snapshot.paused else Step.PAY_APPROVED
    if snapshot.status == "solved" and case.state in (State.TIER2, State.ONCALL):
        return Step.CLOSE
    due_at = case.due_at(snapshot.policy)
    return Step.TIME_OUT if due_at and due_at <= snapshot.now else Step.WAIT
