"""What customers and reviewers do to the stand-ins, and the log of it."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from benchmarks.chaos.cards import Card, cards_of
from benchmarks.chaos.evidence import Approval, Role
from benchmarks.chaos.model import Model
from benchmarks.chaos.stories import Customer, Story
from sandbox.vendors import Vendors


class World:
    def __init__(self, vendors: Vendors) -> None:
        self.vendors = vendors
        self.struck: Counter[str] = Counter()  # Faults, by kind.
        self.model = Model(vendors.openai, self.struck)
        self.customers: dict[str, Customer] = {}
        self.stories: dict[int, Story] = {}  # By ticket.
        self.approvals: list[Approval] = []
        self.rejected_ticket_ids: set[int] = set()

    async def open_ticket(self, story: Story) -> int:
        """No webhook goes out, so that faults can be aimed at the ticket first."""
        self.meet(story)
        ticket_id = await self.vendors.zendesk.open_ticket(
            story.customer.email, "Refund", story.request, deliveries=0
        )
        self.stories[ticket_id] = story
        return ticket_id

    def meet(self, story: Story) -> None:
        self.model.learn(story)
        if story.customer.email not in self.customers:
            self.customers[story.customer.email] = story.customer
            self._add_to_stripe(story.customer)

    async def write(self, ticket_id: int, text: str) -> None:
        email = self.stories[ticket_id].customer.email
        await self.vendors.zendesk.customer_reply(ticket_id, email, text, deliveries=0)

    async def send_webhook(self, ticket_id: int, comment_index: int = -1) -> bool:
        """Once. Where the API is down it is lost, and the sweep has to find the comment."""
        comment = self.vendors.zendesk.comments(ticket_id)[comment_index]
        described = {"id": str(comment["id"]), "author": {"id": str(comment["author_id"])}}
        event = {
            "type": "zen:event-type:ticket.comment_added",
            "detail": {"id": str(ticket_id)},
            "event": {"comment": described | {"body": comment["body"]}},
        }
        body = json.dumps(event).encode()
        headers = self.vendors.zendesk.sign(body)
        return (await self.vendors.webhooks.post("zendesk", body, headers, 12)).status == 200

    async def click(self, card: Card, role: Role, button: str, amount: int | None = None) -> bool:
        shown = cards_of(self.vendors.slack, card.ticket_id)
        if button == "reject":
            self.rejected_ticket_ids.add(card.ticket_id)
        elif any(each.id == card.id and each.buttons for each in shown):
            what = card.charge_id, amount or card.amount
            self.approvals.append(
                Approval(card.ticket_id, card.id, card.queue, role, *what, time.time())
            )
        slack, inputs = self.vendors.slack, {"amount": f"{amount / 100:.2f}"} if amount else {}
        return await slack.click(card.message, button, slack.users[role], inputs=inputs) == 200

    def refund_by_hand(self, charge_id: str, amount: int) -> None:
        with suppress(ValueError):  # Too little is left of it.
            self.vendors.stripe.refund_by_hand(charge_id, amount)

    def has_reply(self, ticket_id: int) -> bool:
        return bool(self.vendors.zendesk.replies(ticket_id))

    def _add_to_stripe(self, customer: Customer) -> None:
        stripe, now = self.vendors.stripe, datetime.now(UTC)
        addresses = [customer.email, customer.email.title()][: 1 + customer.has_two_accounts]
        accounts = [stripe.add_customer(address) for address in addresses]
        self.vendors.company.scores.update(dict.fromkeys(accounts, customer.score))
        for index, purchase in enumerate(customer.purchases):
            stripe.add_charge(
                accounts[index % len(accounts)],
                purchase.id,
                purchase.amount,
                created=now - timedelta(days=purchase.age_days, minutes=-5 * index),
                description=purchase.name,
                disputed=purchase.disputed,
            )
            stripe.set_usage(purchase.id, 0)
            if purchase.refunded:
                an_hour_ago = now - timedelta(hours=1)
                stripe.refund_by_hand(purchase.id, purchase.refunded, created=an_hour_ago)


async def until(check: Callable[[], object], seconds: float | None = None) -> bool:
    """Did it come true in time?"""
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not check():  # noqa: ASYNC110
                await asyncio.sleep(0.1)
    return bool(check())
