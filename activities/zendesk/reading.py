"""Reading a ticket afresh: Zendesk's thread and Postgres' records become one snapshot."""

import asyncio
from dataclasses import dataclass
from typing import Any

from temporalio import activity

from activities.zendesk.client import ZendeskClient
from activities.zendesk.text import incoming
from activities.zendesk.thread import Comment, Entry, Thread, read_thread
from policy.case import Case, State
from policy.conversation import Conversation, Message
from policy.mail import shorten
from policy.masking import mask
from policy.replies import WITH_OPERATOR
from policy.steps import Snapshot, Step, needed_step
from settings import Settings
from store import brakes, cases, ledger, messages, outbox, reviews
from store.database import Connection, Pool, now
from store.messages import StoredMessage

# Bounds on what goes to models and into Temporal's history.
_NEW_MESSAGES, _NEW_CHARACTERS = 12, 12_000
_EARLIER_MESSAGES, _EARLIER_CHARACTERS = 6, 800


@dataclass(frozen=True)
class TicketReader:
    settings: Settings
    pool: Pool
    zendesk: ZendeskClient

    @activity.defn
    async def read_ticket(self, ticket_id: int) -> Snapshot:
        async with self.pool.connection() as connection:
            await cases.begin_reading(connection, ticket_id)
            stored = await messages.of_ticket(connection, ticket_id)
        thread = await read_thread(self.zendesk, ticket_id)
        fresh = await asyncio.to_thread(_unseen, thread, stored) if thread else {}
        async with self.pool.connection() as connection:
            await messages.add(connection, ticket_id, fresh.values())
            snapshot = await self._from_records(connection, ticket_id)
            changes: dict[str, Any] = {"status": "closed"}
            if thread:
                changes = await self._from_thread(connection, snapshot.case, thread, stored | fresh)
            snapshot = snapshot.model_copy(update=changes)
            busy = needed_step(snapshot) in (
                Step.RUN_AGENTS,
                Step.PAY_APPROVED,
                Step.FINISH_PAYMENT,
            )
            await cases.show_state(
                connection, ticket_id, State.WORKING if busy else snapshot.case.state
            )
        return snapshot

    async def _from_records(self, connection: Connection, ticket_id: int) -> Snapshot:
        case, order = await cases.get_with_order(connection, ticket_id)
        payments = await ledger.of_ticket(connection, ticket_id)
        return Snapshot(
            case=case,
            policy=self.settings.policy,
            now=await now(connection),
            mode=self.settings.refundops_mode,
            publishes_escalations=self.settings.refundops_escalation_url is not None,
            review=await reviews.live(connection, ticket_id),
            payment=next(filter(case.is_news, payments), None),
            unconfirmed_payment=next(
                (p for p in payments if case.told.get(p.id) == "unknown"), None
            ),
            failed_request=next((p.request for p in payments[::-1] if p.status == "failed"), None),
            order=order,
            paused=await brakes.is_paused(connection),
            owes=await outbox.destinations_owed(connection, ticket_id),
        )

    async def _from_thread(
        self, connection: Connection, case: Case, thread: Thread, texts: dict[int, StoredMessage]
    ) -> dict[str, Any]:
        subject = shorten(mask(thread.ticket.subject or "").text, 300)
        await cases.describe(
            connection, case.ticket_id, thread.requester_email, subject, len(thread.comments)
        )
        if not case.version and (earlier_ids := thread.ticket.via.tickets("follow_up")):
            case = _following_up(case, await cases.find(connection, earlier_ids[0]))
        unhandled = [
            entry
            for entry in thread.entries
            if entry.position > case.handled and entry.author in ("requester", "outsider")
        ]
        for merge in (entry.comment for entry in unhandled if entry.comment.is_merge):
            texts[merge.id] = await _with_merged_words(connection, merge, texts[merge.id])
        new = [
            entry
            for entry in unhandled
            if not texts[entry.comment.id].automatic and await _needs_answer(connection, entry)
        ]
        if len(new) > _NEW_MESSAGES:
            new = new[:2] + new[2 - _NEW_MESSAGES :]
        earlier = [
            e for e in thread.entries if e.position <= case.handled or e.author == "refundops"
        ]
        opens_ticket = bool(new) and new[0].position == 1 and case.follows == "nothing"
        staff_position = thread.newest("staff")
        redact = self.settings.zendesk_redact_secrets
        return {
            "case": case,
            "conversation": Conversation(
                subject=subject if opens_ticket else "",
                earlier=_bounded(earlier[-_EARLIER_MESSAGES:], texts, _EARLIER_CHARACTERS),
                new=_bounded(new, texts, _NEW_CHARACTERS // max(len(new), 1)),
                question=case.question,
                follows=case.follows,
                charge_id=case.charge_id,
                crossed=bool(new)
                and thread.newest("refundops") > new[-1].position
                and case.last_reply != WITH_OPERATOR,
            ),
            "status": _status(thread),
            "standing": thread.standing if thread.is_consistent else None,
            "position": thread.position,
            "staff_position": staff_position,
            "handed_back": thread.hand_back_position > staff_position,
            "pasted_live_key": any(texts[entry.comment.id].has_live_key for entry in new),
            "comments_to_redact": tuple(
                e.comment.id for e in unhandled if redact and texts[e.comment.id].has_secret
            ),
        }


def _unseen(thread: Thread, stored: dict[int, StoredMessage]) -> dict[int, StoredMessage]:
    subject = thread.ticket.subject or ""
    return {
        entry.comment.id: incoming(entry, subject if entry.position == 1 else "")
        for entry in thread.entries
        if entry.comment.id not in stored
    }


def _status(thread: Thread) -> str:
    if thread.is_closed:
        return "closed"
    return "solved" if thread.ticket.status == "solved" else "open"


def _bounded(
    entries: list[Entry], texts: dict[int, StoredMessage], characters: int
) -> tuple[Message, ...]:
    return tuple(
        Message(
            comment_id=entry.comment.id,
            author=entry.author,
            text=shorten(texts[entry.comment.id].text, characters),
            created=entry.comment.created_at,
            doubtful=entry.comment.is_doubtful,
        )
        for entry in entries
    )


def _following_up(case: Case, earlier: Case | None) -> Case:
    """A reply to a closed ticket arrives as a new one, but it is the same conversation."""
    if earlier is None:
        return case.model_copy(update={"follows": "other"})
    kept = ("charge_id", "refused_charge_ids", "unrecognised", "cited_doc_ids", "language")
    follows = "other" if earlier.follows == "nothing" or earlier.queue else earlier.follows
    return case.model_copy(
        update={name: getattr(earlier, name) for name in kept} | {"follows": follows}
    )


async def _with_merged_words(
    connection: Connection, merge: Comment, note: StoredMessage
) -> StoredMessage:
    """Zendesk's note quotes only the other ticket's last comment, which is mostly our own."""
    said = [
        message.text
        for ticket_id in merge.via.tickets("merge")
        for message in (await messages.of_ticket(connection, ticket_id)).values()
        if message.author in ("requester", "outsider") and not message.automatic
    ]
    return note.model_copy(update={"text": "\n\n".join(said) or note.text, "automatic": False})


async def _needs_answer(connection: Connection, entry: Entry) -> bool:
    """A merge needs one only where it brings in a request that was still open."""
    if not entry.comment.is_merge:
        return True
    for ticket_id in entry.comment.via.tickets("merge"):
        source = await cases.find(connection, ticket_id)
        if source is None or source.left_unanswered or source.state is not State.RESOLVED:
            return True
    return False
