"""The product's HTTP client for Stripe, against servers that misbehave below HTTP."""

import asyncio
from contextlib import asynccontextmanager

import pytest
from temporalio.exceptions import ApplicationError

from activities.stripe.client import call, open_stripe
from settings import load_settings

WHOLE = b'HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\n{"id": "ch_1"}'


@asynccontextmanager
async def answering(answer):
    """A server that sends these bytes and hangs up. Gives its URL and the request lines."""
    seen = []

    async def serve(reader, writer):
        seen.append((await reader.readuntil(b"\r\n\r\n")).decode().split(" HTTP")[0])
        writer.write(answer)
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", seen


def stripe_at(url):
    return open_stripe(load_settings(stripe_api_key="sk_test_1", stripe_base_url=url))


@pytest.mark.parametrize("answer", [b"", WHOLE[:-3], b"not HTTP\r\n\r\n"])
async def test_a_broken_answer_is_no_answer_and_the_request_is_not_repeated(answer):
    async with answering(answer) as (url, seen), stripe_at(url) as stripe:
        with pytest.raises(ApplicationError, match="Stripe did not answer") as failure:
            await call(stripe.v1.subscriptions.cancel_async("sub_1"))
    assert failure.value.type == "VendorUnavailable"
    assert seen == ["DELETE /v1/subscriptions/sub_1"]


@pytest.mark.parametrize(("no_proxy", "is_proxied"), [("", True), ("127.0.0.1", False)])
async def test_the_proxy_variables_are_obeyed(monkeypatch, no_proxy, is_proxied):
    async with answering(WHOLE) as (url, direct), answering(WHOLE) as (proxy_url, proxied):
        monkeypatch.setenv("http_proxy", proxy_url.removeprefix("http://"))
        monkeypatch.setenv("no_proxy", no_proxy)
        async with stripe_at(url) as stripe:
            assert await call(stripe.v1.charges.retrieve_async("ch_1")) == {"id": "ch_1"}
    path = "/v1/charges/ch_1"
    assert (proxied, direct) == (
        ([f"GET {url}{path}"], []) if is_proxied else ([], [f"GET {path}"])
    )


async def test_an_address_with_reserved_characters_reaches_stripe_as_it_is(vendors):
    email = "a+b&c=d%41/é#?@example.com"
    customer_id = vendors.stripe.add_customer(email)
    async with open_stripe(load_settings(**vendors.settings())) as stripe:
        found = await call(stripe.v1.customers.list_async({"email": email}))
    assert [customer["id"] for customer in found["data"]] == [customer_id]
