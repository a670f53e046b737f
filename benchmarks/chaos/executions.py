"""Asking Temporal about a ticket's workflow, and resetting it as an operator would."""

from datetime import timedelta
from uuid import uuid4

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest
from temporalio.client import Client, WorkflowExecutionStatus
from temporalio.service import RPCError, RPCStatusCode

from activities.wake import workflow_id

_RPC_TIMEOUT = timedelta(seconds=10)


async def why_busy(client: Client, ticket_id: int) -> str | None:
    """None where the workflow has ended, only waits, or was never started."""
    handle = client.get_workflow_handle(workflow_id(ticket_id))
    try:
        described = await handle.describe(rpc_timeout=_RPC_TIMEOUT)
    except RPCError as error:
        return None if error.status == RPCStatusCode.NOT_FOUND else f"Temporal: {error}"
    raw, status = described.raw_description, described.status
    if status not in (WorkflowExecutionStatus.RUNNING, WorkflowExecutionStatus.COMPLETED):
        return f"its workflow is {status.name if status else 'in no known state'}"
    if status == WorkflowExecutionStatus.COMPLETED:
        return None
    for pending in raw.pending_activities:
        name, failure = pending.activity_type.name, pending.last_failure.message
        return f"{name}, attempt {pending.attempt} {failure}".strip()
    if raw.HasField("pending_workflow_task"):
        return f"a workflow task, attempt {raw.pending_workflow_task.attempt}"
    return "a run of the agents" if raw.pending_children else None


async def pid_running(client: Client, ticket_id: int, activity: str) -> int | None:
    """The process that is in this activity of the ticket now."""
    handle = client.get_workflow_handle(workflow_id(ticket_id))
    try:
        described = await handle.describe(rpc_timeout=_RPC_TIMEOUT)
    except RPCError:
        return None
    for pending in described.raw_description.pending_activities:
        if pending.activity_type.name == activity and pending.last_worker_identity:
            return int(pending.last_worker_identity.partition("@")[0])
    return None


async def reset(client: Client, ticket_id: int, before: str) -> bool:
    """Back to the workflow task that first began that activity or child. Was it reset?"""
    handle = client.get_workflow_handle(workflow_id(ticket_id))
    try:
        run_id = (await handle.describe(rpc_timeout=_RPC_TIMEOUT)).run_id
        run = client.get_workflow_handle(handle.id, run_id=run_id)
        async for event in run.fetch_history_events(rpc_timeout=_RPC_TIMEOUT):
            activity = event.activity_task_scheduled_event_attributes
            child = event.start_child_workflow_execution_initiated_event_attributes
            if before in (activity.activity_type.name, child.workflow_type.name):
                begun = activity if activity.activity_type.name else child
                request = ResetWorkflowExecutionRequest(
                    namespace=client.namespace,
                    workflow_execution=WorkflowExecution(workflow_id=handle.id, run_id=run_id),
                    workflow_task_finish_event_id=begun.workflow_task_completed_event_id,
                    reason="chaos",
                    request_id=str(uuid4()),
                )
                await client.workflow_service.reset_workflow_execution(
                    request, timeout=_RPC_TIMEOUT
                )
                return True
    except RPCError:  # Temporal may be restarting.
        return False
    return False
