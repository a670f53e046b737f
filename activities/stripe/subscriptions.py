"""Cancelling a subscription, once per request."""

from dataclasses import dataclass
from typing import Literal

from stripe import StripeClient
from temporalio import activity

from activities.failures import refuse_writes_in_shadow
from activities.stripe.accounts import StripeAccounts
from activities.stripe.client import call, call_unless_refused
from activities.stripe.objects import RUNNING, to_subscription
from activities.zendesk.client import ZendeskClient
from activities.zendesk.thread import is_unchanged
from policy.account import Charge, Subscription
from policy.handling.subscriptions import Cancellation
from policy.limits import Mode
from policy.model import Model
from store import cancellations
from store.database import Pool


class CancelOrder(Model):
    ticket_id: int
    comment_id: int
    subscription_id: str
    unless_newer_than: int | None = None  # A position in the ticket.
    refunded: Charge | None = None  # Refunded in full. If it paid for this period, end at once.


@dataclass(frozen=True)
class Canceller:
    mode: Mode
    pool: Pool
    stripe: StripeClient
    accounts: StripeAccounts
    zendesk: ZendeskClient

    @activity.defn
    async def cancel_subscription(self, order: CancelOrder) -> Cancellation | None:
        """None, with nothing changed, where someone has written since."""
        refuse_writes_in_shadow(self.mode)
        api, key = self.stripe.v1.subscriptions, (order.ticket_id, order.comment_id)
        raw = await call(api.retrieve_async(order.subscription_id))
        subscription = to_subscription(raw)
        if raw["status"] not in RUNNING:
            return Cancellation(subscription=subscription, state="ended")
        async with self.pool.connection() as connection:
            made_before = await cancellations.was_made(connection, *key, subscription.id)
        if made_before and not subscription.ending:
            return Cancellation(subscription=subscription, state="running")
        at_once = bool(
            order.refunded and await self._paid_this_period(order.refunded, subscription)
        )
        if (at_once or not subscription.ending) and not await self._still_wanted(order):
            return None
        changed = await call_unless_refused(
            api.cancel_async(subscription.id)
            if at_once
            else api.update_async(subscription.id, {"cancel_at_period_end": True})
        )
        if changed is None:  # Perhaps because another attempt has just ended it.
            is_running = (await call(api.retrieve_async(subscription.id)))["status"] in RUNNING
            state: Literal["refused", "ended"] = "refused" if is_running else "ended"
            return Cancellation(subscription=subscription, state=state)
        done = Cancellation(
            subscription=to_subscription(changed), state="ended" if at_once else "ending"
        )
        async with self.pool.connection() as connection:
            await cancellations.record(connection, *key, subscription.id, done.state)
        return done

    async def _paid_this_period(self, charge: Charge, subscription: Subscription) -> bool:
        """The latest invoice may be only a proration, with the period itself still paid for."""
        invoice_id = await self.accounts.invoice_id(charge)
        if invoice_id is None or invoice_id != subscription.latest_invoice_id:
            return False
        invoice = await call(self.stripe.v1.invoices.retrieve_async(invoice_id))
        return invoice["billing_reason"] in ("subscription_create", "subscription_cycle")

    async def _still_wanted(self, order: CancelOrder) -> bool:
        position = order.unless_newer_than
        return position is None or await is_unchanged(self.zendesk, order.ticket_id, position)
