"""A ticket's workflow: read the ticket, take the step it needs, and wait when there is none."""

from contextlib import suppress
from datetime import timedelta

from temporalio import workflow
from temporalio.common import SearchAttributeKey

from workflows.calls import duty
from workflows.errand import Errand
from workflows.ticket_steps import TicketSteps

with workflow.unsafe.imports_passed_through():
    from activities.escalations import EscalationPublisher
    from activities.slack.delivery import Messenger
    from activities.stripe.credit_notes import CreditNotes
    from activities.wake import BACKLOG, ROUTINE, UNDER_WAY, notice_queue
    from activities.zendesk.reading import TicketReader
    from policy.case import Case, State
    from policy.status import TicketStatus
    from policy.steps import Step, next_step

STATE = SearchAttributeKey.for_keyword("RefundOpsState")
INTENT = SearchAttributeKey.for_keyword("RefundOpsIntent")
ERROR_CODE = SearchAttributeKey.for_keyword("RefundOpsErrorCode")

# In these the workflow ends: it has no timer to keep, and a new message starts it again.
_AT_REST = (State.RESOLVED, State.TIER2, State.ONCALL, State.TAKEN_OVER)
_LONGEST_HISTORY = 500
_HELD_RECHECK = timedelta(seconds=15)


@workflow.defn
class TicketWorkflow:
    @workflow.init
    def __init__(self, ticket_id: int) -> None:
        self._ticket_id = ticket_id
        self._case = Case(ticket_id=ticket_id, state_since=workflow.now())
        self._state = State.WORKING
        self._woken = False
        self._errands = {
            "slack": Errand(self._tell_people),
            "stripe": Errand(self._write_credit_notes),
            "webhook": Errand(self._publish_escalations),
        }

    @workflow.signal
    def ticket_changed(self) -> None:
        self._woken = True

    @workflow.signal
    def review_decided(self, review_id: str) -> None:
        """Approves nothing: the verdict is read from Postgres."""
        self._woken = True

    @workflow.query
    def state(self) -> TicketStatus:
        return TicketStatus.of(self._case, self._state)

    @workflow.run
    async def run(self, ticket_id: int) -> None:
        steps = TicketSteps(self._committed)
        step = Step.WAIT
        while True:
            if workflow.info().get_current_history_length() > _LONGEST_HISTORY:
                workflow.continue_as_new(ticket_id)  # Postgres has all that is owed or known.
            # Only new work queues behind the backlog, never a person's decision.
            is_new_work = step is Step.WAIT and not self._case.queue
            self._woken = False
            snapshot = await workflow.execute_activity_method(
                TicketReader.read_ticket,
                ticket_id,
                **duty("Read the ticket", BACKLOG if is_new_work else UNDER_WAY),
            )
            self._run_errands(() if snapshot.mode == "shadow" else snapshot.owes)
            step = next_step(snapshot)
            self._show(snapshot.case, working=step is not Step.WAIT)
            if step is not Step.WAIT:
                result = await steps.take(step, snapshot)
                if result == "held":
                    await self._sleep(_HELD_RECHECK)
                elif result == "answered" and await self._is_finished():
                    return
            elif snapshot.unconfirmed_payment:
                if not await steps.chase_payment(snapshot, snapshot.unconfirmed_payment):
                    age = snapshot.now - snapshot.unconfirmed_payment.created_at
                    await self._sleep(min(max(age / 4, _HELD_RECHECK), timedelta(minutes=30)))
            elif await self._is_finished():
                return
            else:
                due_at = snapshot.case.due_at(snapshot.policy)
                await self._sleep(
                    due_at - snapshot.now if due_at and due_at > snapshot.now else None
                )

    async def _is_finished(self) -> bool:
        """At rest, with its errands done, and not woken meanwhile."""
        if self._case.state not in _AT_REST or "unknown" in self._case.told.values():
            return False
        await workflow.wait_condition(
            lambda: self._woken or all(errand.is_idle for errand in self._errands.values())
        )
        return not self._woken

    async def _sleep(self, longest: timedelta | None) -> None:
        with suppress(TimeoutError):
            await workflow.wait_condition(lambda: self._woken, timeout=longest)

    def _committed(self, case: Case, owes: tuple[str, ...]) -> None:
        self._show(case, working=False)
        self._run_errands(owes)

    def _run_errands(self, owes: tuple[str, ...]) -> None:
        for vendor, errand in self._errands.items():
            if vendor in owes:
                errand.request()

    def _show(self, case: Case, working: bool) -> None:
        self._case, self._state = case, State.WORKING if working else case.state
        shown = workflow.info().typed_search_attributes
        values = {STATE: self._state, INTENT: case.intent, ERROR_CODE: case.error_code}
        changes = [
            key.value_set(str(value)) if value else key.value_unset()
            for key, value in values.items()
            if shown.get(key) != value
        ]
        if changes:
            workflow.upsert_search_attributes(changes)

    async def _tell_people(self) -> None:
        await workflow.execute_activity_method(
            Messenger.tell_people,
            self._ticket_id,
            task_queue=notice_queue(workflow.info().task_queue),
            **duty("Tell people in Slack", UNDER_WAY if self._case.team == "oncall" else ROUTINE),
        )

    async def _publish_escalations(self) -> None:
        await workflow.execute_activity_method(
            EscalationPublisher.publish_escalations,
            self._ticket_id,
            task_queue=notice_queue(workflow.info().task_queue),
            **duty("Publish the escalation"),
        )

    async def _write_credit_notes(self) -> None:
        await workflow.execute_activity_method(
            CreditNotes.write_credit_notes, self._ticket_id, **duty("Write the credit note")
        )
