"""What the tests of paying share."""

from datetime import UTC, datetime

REFUNDS = {"method": "POST", "path": "/v1/refunds"}


def sends(desk):
    return [r for r in desk.stripe.requests if (r.method, r.path) == ("POST", "/v1/refunds")]


def another_charge(desk, beside_id, amount):
    beside, charge_id = desk.stripe.charge(beside_id), f"{beside_id}Other"
    like = {"created": datetime.now(UTC), "description": beside["description"]}
    desk.stripe.add_charge(beside["customer"], charge_id, amount, **like)
    desk.stripe.set_usage(charge_id, 0)
    return charge_id


async def payment(desk, ticket_id):
    (row,) = await desk.rows("SELECT * FROM payments WHERE ticket_id = %s", ticket_id)
    return row
