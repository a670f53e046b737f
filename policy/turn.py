"""One step's effect on a case: built up piece by piece, then committed as a whole."""

from typing import Literal

from policy import replies
from policy.case import Case, ShadowOutcome, State
from policy.decision import Decision, Facts, Request
from policy.errors import ErrorCode
from policy.model import Model
from policy.proposal import Intent, Urgency
from policy.review import Brief
from policy.rules import Rule
from policy.steps import Snapshot, Standing, Step

_NEEDS_A_PERSON = (State.BILLING, State.RISK, State.TIER2, State.ONCALL, State.PARKED)


class Alert(Model):
    kind: Literal["outage", "parked", "reminder", "notice"]
    text: str


class TicketUpdate(Model):
    state: State
    urgency: Urgency | None = None
    intent: Intent | None = None
    reply: str | None = None
    taken_over: bool = False
    standing: Standing | None = None  # Saves a read: Zendesk refuses the write if it has changed.
    answers: int = 0  # The position of the newest comment that this update takes into account.
    # Where set, a newer message outdates the update, and the case goes back to this.
    fallback: Case | None = None


class Decided(Model):
    request: Request
    facts: Facts
    decision: Decision


class Escalation(Model):
    """Published for another queue to take. It holds none of the customer's words."""

    ticket_id: int
    state: State
    intent: Intent | None
    urgency: Urgency | None
    error_code: ErrorCode | None
    rules: tuple[Rule, ...]


class Conclusion(Model):
    case: Case
    step: Step
    update: TicketUpdate | None = None
    note: str | None = None
    alerts: tuple[Alert, ...] = ()
    escalation: Escalation | None = None
    decided: Decided | None = None
    review_seen: str | None = None  # The review's status when the step began.
    end_review: str | None = None  # Why, should it still be undecided or unused.
    new_review: Brief | None = None
    comments_to_redact: tuple[int, ...] = ()
    trace: tuple[str, ...] = ()


class Turn:
    def __init__(self, snapshot: Snapshot, step: Step) -> None:
        self.snapshot = snapshot
        self.policy = snapshot.policy
        self.step = step
        self.case = snapshot.case.model_copy(deep=True)
        self.case.closed &= snapshot.status == "closed"  # A deleted ticket can be restored.
        self.paragraphs: list[str] = []
        self.answer: str | None = None  # From the docs; follows the paragraphs word for word.
        self.notes: list[str] = []
        self.alerts: list[Alert] = []
        self.trace: list[str] = []
        self.decided: Decided | None = None
        self.end_review: str | None = None
        self.new_review: Brief | None = None
        self.must_be_told = False  # Something happened that a newer message cannot outdate.
        self.touches_ticket = True

    def say(self, paragraph: str) -> None:
        if paragraph not in self.paragraphs:
            self.paragraphs.append(paragraph)

    def pass_to_tier2(self, note: str, reply: str = replies.WITH_SPECIALIST) -> None:
        self.case.team = self.case.team or "tier2"
        self.say(reply)
        self.notes.append(f"For tier 2. {note}")

    def drop_request(self, why: str) -> None:
        self.end_review = why
        self.case.queue = self.case.question = self.case.request = None
        if self.case.follows == "review":
            self.case.follows = "other"

    @property
    def template(self) -> str | None:
        capped = self.case.replies_sent >= self.policy.max_replies_per_ticket
        if not self.paragraphs or (capped and not self.must_be_told):
            return None
        warning = [replies.ROTATE_KEY] if self.snapshot.pasted_live_key else []
        return "\n\n".join([*self.paragraphs, *warning])

    def conclude(self, wording: str | None) -> Conclusion:
        """`wording` is the template, or a checked rewording of it."""
        before, case = self.snapshot.case, self.case
        case.version += 1
        if case.state is not before.state:
            case.state_since, case.reminded = self.snapshot.now, False
        reply = wording and "\n\n".join(filter(None, [wording, self.answer]))
        if self.snapshot.mode == "shadow":
            return self._only_record(reply)
        fallback = self._fallback()
        if reply:
            case.replies_sent += 1
            case.last_reply = reply
        update = TicketUpdate(
            state=case.state,
            urgency=case.urgency,
            intent=case.intent,
            reply=reply,
            taken_over=case.taken_over,
            standing=self.snapshot.standing,
            answers=case.handled,
            fallback=fallback,
        )
        return Conclusion(
            case=case,
            step=self.step,
            update=update if self.touches_ticket and not case.closed else None,
            note="\n\n".join(self.notes) or None,
            alerts=tuple(self.alerts),
            escalation=self._escalation(),
            decided=self.decided,
            review_seen=self.snapshot.review.status if self.snapshot.review else None,
            end_review=self.end_review,
            new_review=self.new_review,
            comments_to_redact=self.snapshot.comments_to_redact,
            trace=tuple(self.trace),
        )

    def _only_record(self, reply: str | None) -> Conclusion:
        """The ticket stays with people, also after shadow mode has ended."""
        case, decided = self.case, self.decided
        case.shadow = case.shadow or ShadowOutcome(
            state=case.state,
            reply=reply,
            decision=decided.decision if decided else None,
            would_cancel=bool(decided and decided.request.cancel_comment_id),
        )
        case.error_code = case.queue = case.team = case.question = case.request = None
        case.taken_over = not case.closed
        return Conclusion(case=case, step=self.step, decided=decided, trace=tuple(self.trace))

    def _escalation(self) -> Escalation | None:
        case = self.case
        is_news = case.state in _NEEDS_A_PERSON and case.state is not self.snapshot.case.state
        if not is_news or not self.snapshot.publishes_escalations:
            return None
        return Escalation(
            ticket_id=case.ticket_id,
            state=case.state,
            intent=case.intent,
            urgency=case.urgency,
            error_code=case.error_code,
            rules=self.decided.decision.rules if self.decided else (),
        )

    def _fallback(self) -> Case | None:
        before, case = self.snapshot.case, self.case
        if self.must_be_told or case.handled == before.handled:
            return None
        if not self.new_review and not (self.end_review and self.snapshot.review):
            return before.model_copy(update={"version": case.version + 1})
        # The cards have changed for good. All that the customer was to be told is undone.
        untold = ("handled", "team", "question", "refused_charge_ids", "cited_doc_ids")
        return case.model_copy(
            update={name: getattr(before, name) for name in untold}
            | {"version": case.version + 1, "reassured": False}
            | {"follows": "review" if case.queue else "other"}
        )
