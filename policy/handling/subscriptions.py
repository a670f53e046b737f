"""Cancelling: only for a verified customer, and only where it is clear which subscription."""

from collections.abc import Sequence
from typing import Literal

from policy import replies
from policy.account import Subscription
from policy.conversation import Question
from policy.decision import Request
from policy.model import Model
from policy.turn import Turn


class Cancellation(Model):
    subscription: Subscription
    # Running: undone since we set it. Unknown: Stripe did not answer, and may have done it.
    state: Literal["ended", "ending", "running", "refused", "unknown"]


def to_cancel(
    turn: Turn, request: Request, subscriptions: Sequence[Subscription]
) -> Subscription | None:
    """The subscription to end. Where the request has none, the turn says or asks why."""
    if not request.cancel_comment_id:
        return None
    if not request.is_surely_the_customers(turn.policy):
        if not turn.case.queue:
            leave_to_a_person(turn, "The writer asks to cancel, but is not clearly the customer.")
        return None
    candidates = [s for s in subscriptions if request.proposal.subscription_id in (None, s.id)]
    if len(candidates) == 1 and turn.snapshot.mode == "live":
        return candidates[0]
    if len(candidates) == 1:
        if turn.snapshot.mode == "draft":
            leave_to_a_person(turn, f"The customer asks to cancel {candidates[0].id}.")
    elif not candidates:
        if not turn.case.queue:
            turn.say(replies.NO_SUBSCRIPTION)
    elif all(subscription.ending for subscription in candidates):
        turn.say(replies.subscription_ending(candidates[0]))
    elif turn.case.question and turn.case.question.about != "which_subscription":
        turn.say(replies.CANCELLATION_WAITS)
    elif request.questions_asked >= turn.policy.max_questions:
        leave_to_a_person(turn, "It is unclear which subscription the customer wants cancelled.")
    else:
        turn.say(replies.which_subscription(candidates))
        options = tuple(subscription.id for subscription in candidates)
        turn.case.question = Question(about="which_subscription", options=options)
        turn.case.request = turn.case.request or request
    return None


def cancelled(turn: Turn, cancellation: Cancellation) -> None:
    turn.must_be_told = turn.case.has_cancelled = True
    if turn.case.question and turn.case.question.about == "which_subscription":
        turn.case.question = None
    if request := turn.case.request:
        # Pinned, so that the open request can never come to mean another subscription.
        pinned = {"subscription_id": cancellation.subscription.id}
        proposal = request.proposal.model_copy(update=pinned)
        turn.case.request = request.model_copy(update={"proposal": proposal})
    match cancellation.state:
        case "ended":
            turn.say(replies.SUBSCRIPTION_ENDED)
        case "ending":
            turn.say(replies.subscription_ending(cancellation.subscription))
        case "running":
            turn.say(replies.SUBSCRIPTION_RUNS)
        case "unknown":
            note = f"Stripe did not confirm cancelling {cancellation.subscription.id}. Check it."
            turn.pass_to_tier2(note, replies.CANCELLATION_UNCONFIRMED)
        case _:
            leave_to_a_person(turn, f"Stripe would not cancel {cancellation.subscription.id}.")


def leave_to_a_person(turn: Turn, why: str) -> None:
    turn.pass_to_tier2(f"{why} Nothing was cancelled.", replies.CANCELLATION_WITH_TEAM)
