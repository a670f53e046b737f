"""The worker process: builds the activities from the settings and runs them with the workflows."""

import asyncio
import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from datetime import timedelta
from typing import Any

import httpx2
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from activities import finance
from activities.agents.activities import Agents
from activities.agents.backend import Backend
from activities.agents.factory import build_backend
from activities.agents.metering import Meter
from activities.escalations import EscalationPublisher
from activities.facts import FactReader
from activities.fraud import FraudSource
from activities.help_center import HelpCenter
from activities.interceptor import ActivityGuard
from activities.knowledge.service import Knowledge
from activities.monitoring import serve_monitoring
from activities.records import Recorder
from activities.reserving import Reserver
from activities.slack.client import SlackBoard, web_client
from activities.slack.delivery import Messenger
from activities.stripe.accounts import StripeAccounts
from activities.stripe.client import open_stripe
from activities.stripe.credit_notes import CreditNotes
from activities.stripe.customers import CustomerIndex
from activities.stripe.events import StripeEvents
from activities.stripe.refunds import Refunder
from activities.stripe.subscriptions import Canceller
from activities.temporal import connect
from activities.usage import UsageSource
from activities.wake import notice_queue
from activities.zendesk.client import ZendeskClient
from activities.zendesk.reading import TicketReader
from activities.zendesk.sweep import Sweeper
from activities.zendesk.writing import TicketWriter
from settings import Settings, reveal
from store.database import Pool, open_pool, require_schema
from workflows.setup import WORKFLOWS, ensure_schedules, ensure_search_attributes

_NOTICE_SLOTS = 4
# Our workflow modules keep no state, so no run needs a copy of its own. Replay still checks them.
_SANDBOX = SandboxRestrictions.default.with_passthrough_modules("workflows")
_CACHED_WORKFLOWS = 200  # A waiting approval beyond these costs a replay, not memory.


@asynccontextmanager
async def run_worker(
    settings: Settings, *, backend: Backend | None = None, schedules: bool = True
) -> AsyncIterator[None]:
    """Works while the context is open. On leaving, a refund in flight has time to finish."""
    settings.require("database_url", "stripe_api_key", "zendesk_url", "slack_bot_token")
    url, slots = reveal(settings.database_url), settings.refundops_activity_slots
    await require_schema(url)
    client = await connect(settings)
    await ensure_search_attributes(client)
    backend = backend or await asyncio.to_thread(build_backend, settings)
    await backend.warm_up()
    async with AsyncExitStack() as stack:
        pool = await stack.enter_async_context(open_pool(url, size=slots + _NOTICE_SLOTS))
        http = await stack.enter_async_context(httpx2.AsyncClient())
        services, notices = await _build_services(stack, settings, pool, http, backend)
        shared: dict[str, Any] = {
            "interceptors": [ActivityGuard()],
            "graceful_shutdown_timeout": timedelta(seconds=30),
            "max_heartbeat_throttle_interval": timedelta(seconds=1),
        }
        workers = [
            Worker(
                client,
                task_queue=settings.temporal_task_queue,
                workflows=WORKFLOWS,
                workflow_runner=SandboxedWorkflowRunner(_SANDBOX),
                activities=_activities_of(*services),
                max_concurrent_activities=slots,
                max_cached_workflows=_CACHED_WORKFLOWS,
                sticky_queue_schedule_to_start_timeout=timedelta(seconds=2),
                **shared,
            ),
            Worker(
                client,
                task_queue=notice_queue(settings.temporal_task_queue),
                activities=_activities_of(*notices),
                max_concurrent_activities=_NOTICE_SLOTS,
                **shared,
            ),
        ]
        await stack.enter_async_context(serve_monitoring(settings, pool))
        for worker in workers:
            await stack.enter_async_context(worker)
        stack.push_async_callback(lambda: asyncio.gather(*(w.shutdown() for w in workers)))
        if schedules:
            await ensure_schedules(client, settings)
        yield


async def _build_services(
    stack: AsyncExitStack,
    settings: Settings,
    pool: Pool,
    http: httpx2.AsyncClient,
    backend: Backend,
) -> tuple[list[object], list[object]]:
    """Those for the main queue, and those for the notice queue."""
    policy, mode = settings.policy, settings.refundops_mode
    zendesk = await stack.enter_async_context(ZendeskClient(settings))
    stripe = await stack.enter_async_context(open_stripe(settings))
    knowledge = Knowledge(settings, pool)
    await knowledge.warm_up()
    customers, accounts = CustomerIndex(pool, stripe), StripeAccounts(stripe, policy)
    facts = FactReader(mode, pool, customers, accounts, FraudSource(settings, http))
    usage, refunder = UsageSource(settings, http, stripe), Refunder(mode, pool, stripe, accounts)
    bookkeeping, notices = finance.build_services(settings, pool, stripe, refunder)
    notices += [
        Messenger(settings, pool, SlackBoard(pool, web_client(settings))),
        EscalationPublisher(settings, pool, http),
    ]
    services = [
        *bookkeeping,
        TicketReader(settings, pool, zendesk),
        Agents(backend, knowledge, Meter(settings, pool)),
        facts,
        usage,
        Reserver(policy, pool, zendesk, facts, usage),
        refunder,
        Canceller(mode, pool, stripe, accounts, zendesk),
        CreditNotes(mode, pool, stripe, accounts),
        Recorder(policy, pool),
        TicketWriter(settings, pool, zendesk),
        StripeEvents(policy, pool, stripe, customers, accounts, refunder, usage),
        Sweeper(pool, zendesk),
        customers,
        HelpCenter(settings, pool, knowledge, zendesk),
    ]
    return services, notices


def _activities_of(*services: object) -> list[Callable[..., Any]]:
    return [
        method
        for service in services
        for _, method in inspect.getmembers(service, inspect.ismethod)
        if hasattr(method, "__temporal_activity_definition")
    ]
