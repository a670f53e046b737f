"""The steps of a ticket: run the agents, decide, pay, reply."""

from collections.abc import Callable
from datetime import timedelta
from typing import Literal

from temporalio import workflow
from temporalio.exceptions import ActivityError, ChildWorkflowError

from workflows.agent_run import AgentRun, read_facts, steps_before_abort
from workflows.calls import bounded, diagnose, duty
from workflows.wording import Wording

with workflow.unsafe.imports_passed_through():
    from activities.records import Recorder
    from activities.reserving import Reserver
    from activities.stripe.refunds import Refunder
    from activities.stripe.subscriptions import Canceller, CancelOrder
    from activities.usage import UsageQuery, UsageSource
    from activities.wake import UNDER_WAY
    from activities.zendesk.writing import TicketWriter
    from policy.account import Account, Charge, Subscription
    from policy.case import Case
    from policy.decision import Decision, Facts, Request, decide
    from policy.errors import ErrorCode
    from policy.handling import decisions, messages, payments, subscriptions
    from policy.handling.lifecycle import PLAIN_STEPS, park
    from policy.payment import Payment, decide_again
    from policy.proposal import Action, Proposal
    from policy.review import Review
    from policy.rules import Outcome, Rule
    from policy.run import RunInput, RunResult
    from policy.steps import Snapshot, Step
    from policy.turn import Decided, Turn
    from store.ledger import Claim

# Answered: done, and no other step follows from it. Stale: the ticket changed under the step,
# which is dropped. Held: try again in a while.
Result = Literal["done", "answered", "stale", "held"]

_RESERVING_DEADLINE = timedelta(minutes=10)
_RECORD_TIMEOUT = timedelta(seconds=20)


class TicketSteps:
    def __init__(self, on_commit: Callable[[Case, tuple[str, ...]], None]) -> None:
        self._on_commit = on_commit

    async def take(self, step: Step, snapshot: Snapshot) -> Result:
        if step is Step.DELIVER:
            await _update_ticket(snapshot.case.ticket_id)
            return "done"
        turn, wording = Turn(snapshot, step), Wording()
        try:
            result = await self._work(step, turn, wording)
        except (ActivityError, ChildWorkflowError) as error:
            turn, result = Turn(snapshot, step), "done"
            park(turn, *diagnose(error))
            turn.trace += steps_before_abort(error)
        except Exception as error:
            # A fault in our own code would stall the workflow where nobody looks.
            if snapshot.case.error_code is ErrorCode.INTERNAL:
                raise
            workflow.logger.exception("Step %s failed", step)
            turn, result = Turn(snapshot, step), "done"
            park(turn, ErrorCode.INTERNAL, type(error).__name__)
        if result != "done":
            return result
        is_current = await self._conclude(turn, wording)
        return "answered" if is_current and step in (Step.RUN_AGENTS, Step.PAY_APPROVED) else "done"

    async def chase_payment(self, snapshot: Snapshot, payment: Payment) -> bool:
        """Look for a refund whose answer was lost, and resend it. Has its case moved on?"""
        payment = await _send(payment)
        if snapshot.mode == "shadow":
            return False
        if payment.is_open and not payment.may_be_sent(snapshot.now):
            turn = Turn(snapshot, Step.FINISH_PAYMENT)
            payments.report_payment(turn, payment, gave_up=True)
            await self._conclude(turn, Wording())
            return True
        return not payment.is_open

    async def _work(self, step: Step, turn: Turn, wording: Wording) -> Result:
        snapshot, request = turn.snapshot, turn.case.request
        if step is Step.RUN_AGENTS:
            return await _answer(turn, wording)
        if step is Step.PAY_APPROVED and request and (review := snapshot.review):
            return await _pay(turn, request, review.brief.account, review.brief.decision, review)
        if step is Step.FINISH_PAYMENT and snapshot.payment:
            await _finish_payment(turn, snapshot.payment)
        elif step is Step.DECIDE_AGAIN and request:
            facts = await _with_usage(await read_facts(turn.case.ticket_id), request.proposal)
            decision = decide_again(request, facts, turn.policy)
            decisions.follow(turn, Decided(request=request, facts=facts, decision=decision))
        else:
            PLAIN_STEPS[step](turn)
        return "done"

    async def _conclude(self, turn: Turn, wording: Wording) -> bool:
        """Was it committed and delivered?"""
        conclusion = turn.conclude(await wording.reply(turn))
        owes = await workflow.execute_local_activity_method(
            Recorder.commit_step,
            conclusion,
            start_to_close_timeout=_RECORD_TIMEOUT,
            retry_policy=duty("")["retry_policy"],
            summary="Record the case",
        )
        if owes is None:
            return False
        self._on_commit(conclusion.case, owes)
        return "zendesk" in owes and await _update_ticket(turn.case.ticket_id)


async def _answer(turn: Turn, wording: Wording) -> Result:
    run = await _run_agents(turn.snapshot)
    request = messages.take_in(turn, run)
    if request is None or run.facts is None:
        return "done"
    facts, is_shadow = run.facts, turn.snapshot.mode == "shadow"
    decision = decide(request, facts, turn.policy)
    # Where only usage could stand in the way, it is read once, with the last look before paying.
    may_pay = set(decision.rules) <= {Rule.USAGE_UNKNOWN} and not (turn.case.queue or is_shadow)
    if not may_pay:
        facts = await _with_usage(facts, request.proposal)
        decision = decide(request, facts, turn.policy)
    decided = Decided(request=request, facts=facts, decision=decision)
    if not decisions.stays_with_reviewer(turn, decided):
        if not may_pay and decision.outcome is not Outcome.PAY:
            decisions.follow(turn, decided)
        elif is_shadow:
            turn.decided = decided
        else:
            if expected := payments.expected_template(turn, decided):
                wording.begin(turn, expected)
            return await _pay(turn, request, facts.account, decision)
    return await _cancel(turn, request, facts.account.subscriptions, since=turn.snapshot.position)


async def _with_usage(facts: Facts, proposal: Proposal) -> Facts:
    charge = facts.account.charge(proposal.charge_id)
    if charge is None or proposal.action not in (Action.REFUND, Action.ESCALATE):
        return facts
    query = UsageQuery(customer_ids=facts.account.customer_ids, since=charge.created)
    api_calls = await workflow.execute_activity_method(
        UsageSource.read_usage, query, **bounded("Read usage")
    )
    return facts.model_copy(update={"api_calls": api_calls})


async def _run_agents(snapshot: Snapshot) -> RunResult:
    ticket_id, policy = snapshot.case.ticket_id, snapshot.policy
    return await workflow.execute_child_workflow(
        AgentRun.run,
        RunInput(ticket_id=ticket_id, conversation=snapshot.conversation, policy=policy),
        id=f"{workflow.info().workflow_id}-run-{workflow.uuid4().hex[:12]}",
        run_timeout=timedelta(seconds=policy.run_timeout_seconds),
        priority=UNDER_WAY,
        static_summary=f"Agents on ticket {ticket_id}",
    )


async def _pay(
    turn: Turn,
    request: Request,
    account: Account,
    decision: Decision,
    review: Review | None = None,
) -> Result:
    snapshot = turn.snapshot
    if decision.charge is None:
        raise ValueError("A decision without a charge cannot be paid")
    claim = Claim(
        ticket_id=snapshot.case.ticket_id,
        case_version=snapshot.case.version,
        position=snapshot.position,
        request=request,
        customer_ids=account.customer_ids,
        charge=decision.charge,
        review_id=review.id if review else None,
        api_calls=review.brief.api_calls if review else None,
        trace=tuple(turn.trace),
    )
    reservation = await workflow.execute_activity_method(
        Reserver.reserve_refund,
        claim,
        schedule_to_close_timeout=_RESERVING_DEADLINE,
        **duty("Decide again and reserve"),
    )
    if reservation.payment:
        turn.trace.clear()  # Recorded with the reservation.
        await _finish_payment(turn, reservation.payment)
        return "done"
    if reservation.decided:
        turn.end_review = "the facts changed before it could be paid"
        decisions.follow(turn, reservation.decided)
        running = reservation.decided.facts.account.subscriptions
        return "done" if review else await _cancel(turn, request, running, since=snapshot.position)
    return "held" if reservation.result == "held" else "stale"


async def _finish_payment(turn: Turn, payment: Payment) -> None:
    heard = turn.case.told.get(payment.id)
    if payment.is_open:
        payment = await _send(payment)
    payments.report_payment(turn, payment)
    request, went_out = payment.request, payment.status in ("pending", "succeeded")
    is_confirmed_late = went_out and heard in ("unknown", "given_up")
    if heard and not (is_confirmed_late and len(payment.subscriptions) == 1):
        return
    if request.cancel_comment_id:
        ends_period = went_out and payment.empties_charge and payment.grant.reason != "duplicate"
        refunded = payment.grant.charge if ends_period else None
        # Hours may have passed, and whatever was written since may have taken the request back.
        since = request.position if heard else None
        await _cancel(turn, request, payment.subscriptions, refunded=refunded, since=since)
    elif went_out:
        payments.mention_subscription(turn, request, payment.subscriptions)


async def _send(payment: Payment) -> Payment:
    """A failure proves nothing: the payment stays open, and the ledger says how it stands."""
    try:
        return await workflow.execute_activity_method(
            Refunder.send_refund, payment.id, **bounded(f"Refund {payment.grant.amount}")
        )
    except ActivityError as error:
        workflow.logger.warning("Refund %s is unconfirmed: %s", payment.id, diagnose(error)[1])
    return await workflow.execute_activity_method(
        Recorder.read_payment, payment.id, **duty("Read the ledger")
    )


async def _cancel(
    turn: Turn,
    request: Request,
    running: tuple[Subscription, ...],
    *,
    refunded: Charge | None = None,
    since: int | None,
) -> Result:
    """Nothing is cancelled if somebody has written after the position `since`."""
    subscription = subscriptions.to_cancel(turn, request, running)
    if subscription is None or request.cancel_comment_id is None:
        return "done"
    order = CancelOrder(
        ticket_id=turn.case.ticket_id,
        comment_id=request.cancel_comment_id,
        subscription_id=subscription.id,
        unless_newer_than=since,
        refunded=refunded,
    )
    try:
        cancellation = await workflow.execute_activity_method(
            Canceller.cancel_subscription, order, **bounded("Cancel the subscription")
        )
    except ActivityError as error:
        workflow.logger.warning("Cannot cancel %s: %s", subscription.id, diagnose(error)[1])
        cancellation = subscriptions.Cancellation(subscription=subscription, state="unknown")
    if cancellation is None:
        return "stale"
    subscriptions.cancelled(turn, cancellation)
    return "done"


async def _update_ticket(ticket_id: int) -> bool:
    return await workflow.execute_activity_method(
        TicketWriter.update_ticket, ticket_id, **duty("Reply in Zendesk")
    )
