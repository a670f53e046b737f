"""New messages: everything about them except the refund decision."""

from collections.abc import Sequence

from policy import replies
from policy.decision import Request
from policy.handling.subscriptions import leave_to_a_person
from policy.proposal import Action, Answer, Concern, Intent, MessageKind, Passage, Proposal, Triage
from policy.run import RunResult, intents, is_answered_by_waiting
from policy.stated_amounts import stated_amounts
from policy.turn import Alert, Turn

_URGENT = ("P0", "P1")


def take_in(turn: Turn, run: RunResult) -> Request | None:
    """Deal with all but the billing request, which is returned for the decision."""
    case, triage, conversation = turn.case, run.triage, turn.snapshot.conversation
    case.handled = turn.snapshot.position
    turn.trace += run.trace
    if triage.kind in (MessageKind.THANKS, MessageKind.AUTOMATIC):
        return None
    if triage.kind is MessageKind.CHASING and is_answered_by_waiting(conversation):
        if case.queue:
            reassure(turn)
        return None
    if _repeats_what_was_just_answered(turn, run):
        return None
    case.last_proposal = run.proposal or case.last_proposal
    _record_triage(turn, triage)
    if triage.kind is MessageKind.WITHDRAWAL:
        _withdraw(turn, triage)
        return None
    if not triage.language_supported:
        _to_tier2(
            turn, triage, f"The model back end cannot read this language ({triage.language})."
        )
    if Intent.CRITICAL_OUTAGE in intents(triage, conversation):
        _to_oncall(turn, triage)
    elif run.answer:
        _answer_from_docs(turn, triage, run.answer)
    if run.proposal:
        return _request(turn, triage, run.proposal)
    if case.queue:
        renew_card(turn)
    return None


def _repeats_what_was_just_answered(turn: Turn, run: RunResult) -> bool:
    """Written before our answer, it is the same request, and must not be decided a second time."""
    case, conversation = turn.case, turn.snapshot.conversation
    if not conversation.crossed or case.queue or case.question:
        return False
    said = {message.text for message in conversation.earlier if message.author == "requester"}
    if all(message.text in said for message in conversation.new):
        return True
    now, before, triage = run.proposal, case.last_proposal, run.triage
    if not now or not before or triage.concerns or triage.asks_to_cancel or triage.second_intent:
        return False
    is_same = (now.action, now.amount_minor) == (before.action, before.amount_minor)
    is_settled = now.action is Action.NOTHING_TO_REFUND or (
        case.follows == "decline" and now.charge_id in case.refused_charge_ids
    )
    return now.charge_id == before.charge_id and (is_same or is_settled)


def reassure(turn: Turn) -> None:
    """Once per wait: answering every chaser would feed an auto-responder."""
    if not turn.case.reassured:
        turn.say(replies.STILL_WITH_BILLING)
        turn.case.reassured = True


def renew_card(turn: Turn) -> None:
    """The message may be a withdrawal that the model missed, so a person has to see it first."""
    review = turn.snapshot.review
    turn.end_review = "the customer wrote again"
    if review:
        text = f"{review.brief.customer_text}\n\n{turn.snapshot.conversation.new_text}"
        turn.new_review = review.brief.model_copy(update={"customer_text": text[-4000:]})
    if not turn.paragraphs:
        reassure(turn)


def _to_tier2(turn: Turn, triage: Triage, why: str, nearest: Sequence[Passage] = ()) -> None:
    if turn.case.team:  # A person already has the ticket, and the customer knows.
        return
    articles = [f"- {p.title or p.doc_id} {p.url or ''}".rstrip() for p in nearest]
    lines = [why, f"Urgency: {triage.urgency_score}", f"Summary: {triage.sanitized_query}"]
    turn.pass_to_tier2("\n".join([*lines, *(["Nearest articles:"] if articles else []), *articles]))


def _record_triage(turn: Turn, triage: Triage) -> None:
    case = turn.case
    case.intent, case.confidence = triage.intent_category, triage.confidence_score
    case.language = triage.language if triage.language_supported else "en"
    if case.urgency not in _URGENT or triage.urgency_score < case.urgency:
        case.urgency = triage.urgency_score
    case.unrecognised |= Concern.UNRECOGNISED_CHARGE in triage.concerns
    case.unconfirmed = False
    if not case.queue:
        case.follows = "other"


def _withdraw(turn: Turn, triage: Triage) -> None:
    case, request = turn.case, turn.case.request
    if case.queue and not turn.snapshot.conversation.writer_is_requester:
        renew_card(turn)
        return
    turn.drop_request("the customer withdrew the request")
    if triage.asks_to_cancel:  # "Cancel that" may mean the request or the subscription.
        leave_to_a_person(turn, "The customer withdrew a request, and may want to cancel.")
    elif case.has_cancelled or (case.told and not request):
        _to_tier2(turn, triage, "The customer may be taking back what was already carried out.")
    elif request or not case.team:
        turn.say(replies.REFUND_WITHDRAWN if request else replies.WITHDRAWN)


def _to_oncall(turn: Turn, triage: Triage) -> None:
    turn.case.urgency = "P0"
    if turn.case.team != "oncall":
        turn.case.team = "oncall"
        turn.say(replies.WITH_ONCALL)
        turn.alerts.append(Alert(kind="outage", text=triage.sanitized_query))


def _answer_from_docs(turn: Turn, triage: Triage, answer: Answer) -> None:
    cited = [passage.doc_id for passage in answer.cited]
    if answer.text is None:
        _to_tier2(turn, triage, f"Not answered: {answer.reason}", answer.nearest)
    elif set(cited) <= set(turn.case.cited_doc_ids):
        _to_tier2(turn, triage, "The docs have nothing beyond the earlier answer.", answer.nearest)
    elif not turn.case.team:
        turn.say(replies.FROM_THE_DOCS)
        turn.answer = replies.cited_answer(answer)
        turn.case.cited_doc_ids += cited
        if not turn.case.queue:
            turn.case.follows = "answer"


def _request(turn: Turn, triage: Triage, proposal: Proposal) -> Request:
    """An answer to our question, or a change while waiting, continues the open request."""
    case, conversation = turn.case, turn.snapshot.conversation
    earlier, newest = case.request, conversation.new[-1]
    concerns = {*triage.concerns, *(earlier.concerns if earlier else ())}
    if case.unrecognised:
        concerns.add(Concern.UNRECOGNISED_CHARGE)
    if proposal.action is Action.REFUND and proposal.charge_id in case.refused_charge_ids:
        concerns.add(Concern.OBJECTS)
    # A request to cancel gains no standing from a later message by the real customer.
    trusted = earlier and earlier.is_surely_the_customers(turn.policy)
    cancel_comment_id = earlier.cancel_comment_id if earlier and trusted else None
    if triage.asks_to_cancel or proposal.action is Action.CANCEL_ONLY:
        cancel_comment_id = newest.comment_id
    elif earlier and earlier.proposal.subscription_id:
        proposal = proposal.model_copy(update={"subscription_id": earlier.proposal.subscription_id})
    return Request(
        proposal=proposal,
        comment_id=newest.comment_id,
        position=turn.snapshot.position,
        asked_at=earlier.asked_at if earlier else conversation.new[0].created,
        writer_is_requester=conversation.writer_is_requester,
        confidence=triage.confidence_score,
        concerns=tuple(concern for concern in Concern if concern in concerns),
        questions_asked=earlier.questions_asked + 1 if earlier and case.question else 0,
        stated_amounts=tuple(stated_amounts(conversation.new_text)[:20]),
        cancel_comment_id=cancel_comment_id,
    )
