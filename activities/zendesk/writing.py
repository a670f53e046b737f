"""Delivering what the outbox owes to Zendesk, each thing once."""

import logging
from dataclasses import dataclass

from temporalio import activity

from activities.failures import vendor_failure
from activities.zendesk.client import Json, ZendeskClient
from activities.zendesk.text import as_html, with_redactions
from activities.zendesk.thread import read_thread
from policy.case import State
from policy.masking import mask
from policy.steps import Standing
from policy.turn import TicketUpdate
from settings import Settings
from store import audit, cases, messages, outbox
from store.database import Pool
from store.messages import StoredMessage
from store.outbox import Duty

log = logging.getLogger(__name__)

_STATUSES = {State.RESOLVED: "solved", State.AWAITING_CUSTOMER: "pending"}
_PRIORITIES = {"P0": "urgent", "P1": "high", "P2": "normal", "P3": "normal", "P4": "low"}
_STATE_TAG, _URGENCY_TAG = "refundops_state_", "refundops_urgency_"
_OUR_TAGS = (_STATE_TAG, "refundops_intent_", _URGENCY_TAG)
_MARKER = "refundops_marker"
_CARD_IS_OPEN = " (sending it takes the ticket over, and voids the card in Slack)"


@dataclass(frozen=True)
class TicketWriter:
    settings: Settings
    pool: Pool
    zendesk: ZendeskClient

    @activity.defn
    async def update_ticket(self, ticket_id: int) -> bool:
        """Did all of it go out?"""
        is_current = True
        while duty := await self._next_duty(ticket_id):
            result = await (self._redact if duty.kind == "redact" else self._write)(duty)
            await self._finish(duty, result)
            is_current &= result in ("sent", "drafted", "unchanged")
        return is_current

    async def _next_duty(self, ticket_id: int) -> Duty | None:
        async with self.pool.connection() as connection:
            return next(iter(await outbox.owed(connection, ticket_id, "zendesk")), None)

    async def _finish(self, duty: Duty, result: str) -> None:
        async with self.pool.connection() as connection, connection.transaction():
            await outbox.finish(connection, duty, result)
            await audit.record(connection, duty.ticket_id, f"zendesk_{duty.kind}", result=result)
            if result == "refused":
                text = f"Zendesk refused our {duty.kind}, so the ticket lacks it. Check the ticket."
                await outbox.notify_operators(connection, duty.ticket_id, text)
            fallback = result == "outdated" and TicketUpdate.model_validate(duty.payload).fallback
            if fallback and await cases.lock_at_version(
                connection, duty.ticket_id, fallback.version - 1
            ):
                await cases.save(connection, fallback, self.settings.policy)
                await cases.show_state(connection, duty.ticket_id, State.WORKING)
                await outbox.drop_notes_after(connection, duty)

    async def _write(self, duty: Duty) -> str:
        async with self.pool.connection() as connection:
            first = await outbox.begin_attempt(connection, duty)
        only_comment = False
        update = TicketUpdate.model_validate(duty.payload) if duty.kind == "update" else None
        standing = update.standing if update and first else None
        for _ in range(4):
            if standing is None:
                thread = await read_thread(self.zendesk, duty.ticket_id, for_writing=True)
                # Looked for after the read: a write that lands later makes ours a conflict.
                # A first attempt looks too, since its own retry may have overtaken it.
                if thread and (written := await self._find_audit(duty)):
                    return await self._keep_reply(duty, update, written)
                if thread is None or thread.is_closed:
                    return "closed"
                standing = thread.standing
            changes = self._changes(update, standing) if update else _note(duty.payload["text"])
            if changes is None:
                return "outdated"
            if only_comment:
                changes = {"comment": changes["comment"]} if "comment" in changes else {}
            if not changes:
                return "unchanged"
            guards = {
                "safe_update": True,
                "updated_stamp": standing.updated_at,
                "metadata": {_MARKER: str(duty.marker)},
            }
            response = await self.zendesk.request(
                "PUT",
                f"tickets/{duty.ticket_id}",
                json={"ticket": changes | guards},
                expected=[404, 409, 422],
            )
            if response.is_success:
                return await self._keep_reply(duty, update, response.json()["audit"])
            if response.status_code == 422:
                if only_comment:
                    return "refused"
                # Most often a field that is required for solving. The reply matters more.
                log.warning("Zendesk refused the fields of ticket %s", duty.ticket_id)
                only_comment = True
            standing = None
        raise vendor_failure("Zendesk", 409)

    async def _find_audit(self, duty: Duty) -> Json | None:
        async for page in self.zendesk.pages(f"tickets/{duty.ticket_id}/audits", missing_ok=True):
            for entry in page["audits"]:
                custom = (entry.get("metadata") or {}).get("custom") or {}
                if custom.get(_MARKER) == str(duty.marker):
                    return dict(entry)
        return None

    async def _keep_reply(self, duty: Duty, update: TicketUpdate | None, written: Json) -> str:
        """The ticket may never be read again, and its record needs our side too."""
        comment = next((e for e in written["events"] if e["type"] == "Comment"), None)
        if not (update and update.reply and comment):
            return "sent"
        if not comment["public"]:
            return "drafted"
        reply = StoredMessage(
            comment_id=comment["id"],
            author="refundops",
            text=mask(update.reply).text,
            created_at=written["created_at"],
        )
        async with self.pool.connection() as connection:
            await messages.add(connection, duty.ticket_id, [reply])
        return "sent"

    def _changes(self, update: TicketUpdate, standing: Standing) -> Json | None:
        """None where a newer message has outdated the update."""
        overtaken = standing.position > update.answers
        if overtaken and update.fallback:
            return None
        if self.settings.refundops_mode == "draft":
            caution = _CARD_IS_OPEN if update.state in (State.BILLING, State.RISK) else ""
            return _note(f"Draft reply{caution}:\n\n{update.reply}") if update.reply else {}
        person_has_it = update.taken_over or standing.staff_position > update.answers
        fields: Json = {"tags": _tags(standing, update)}
        if not person_has_it or update.state is State.PARKED:
            # Our tags show what we last set. Where that stands, a person's change to it stays.
            news = " ".join(set(fields["tags"]) - set(standing.tags))
            if update.state in _STATUSES and not overtaken:
                fields["status"] = _STATUSES[update.state]
            elif _STATE_TAG in news:
                fields["status"] = "open"
            if _STATE_TAG in news:
                fields["group_id"] = self.settings.zendesk_groups.get(update.state)
            if _URGENCY_TAG in news:
                fields["priority"] = _PRIORITIES.get(update.urgency or "")
        present = standing.model_dump(mode="json")
        changes = {k: v for k, v in fields.items() if v is not None and v != present[k]}
        if update.reply:
            preface = "Not sent, since a person has the ticket:\n\n" if person_has_it else ""
            changes["comment"] = {
                "html_body": as_html(preface + update.reply),
                "public": not person_has_it,
            }
        return changes

    async def _redact(self, duty: Duty) -> str:
        thread = await read_thread(self.zendesk, duty.ticket_id)
        comment_id = duty.payload["comment_id"]
        bodies = (c.html_body for c in (thread.comments if thread else ()) if c.id == comment_id)
        html_body = with_redactions(next(bodies, ""))
        if html_body is None or self.settings.refundops_mode == "draft":
            return "unchanged"
        response = await self.zendesk.request(
            "PUT",
            f"comment_redactions/{comment_id}",
            json={"ticket_id": duty.ticket_id, "html_body": html_body},
            expected=[400, 403, 404, 422],
        )
        return "sent" if response.is_success else "refused"


def _note(text: str) -> Json:
    return {"comment": {"html_body": as_html(text), "public": False}}


def _tags(standing: Standing, update: TicketUpdate) -> list[str]:
    values = (update.state, update.intent, update.urgency)
    ours = (f"{tag}{value}".lower() for tag, value in zip(_OUR_TAGS, values, strict=True) if value)
    return sorted([*(tag for tag in standing.tags if not tag.startswith(_OUR_TAGS)), *ours])
