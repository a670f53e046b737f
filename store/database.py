"""The connection pool, and migrations."""

import math
import select
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from datetime import datetime
from importlib.resources import files
from typing import Any, LiteralString
from weakref import WeakKeyDictionary

from psycopg import AsyncConnection
from psycopg.abc import Params
from psycopg.rows import DictRow, dict_row
from psycopg.types.json import Jsonb
from psycopg_pool import AsyncConnectionPool
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

Connection = AsyncConnection[DictRow]
Pool = AsyncConnectionPool[Connection]

_FRESH_SECONDS = 1


class SchemaError(Exception):
    """The database's schema is not the one this release needs."""


class _Checker:
    """Spares the round trip for a connection that was just in use and has heard nothing since."""

    def __init__(self) -> None:
        self._lent_at: WeakKeyDictionary[Connection, float] = WeakKeyDictionary()

    async def __call__(self, connection: Connection) -> None:
        is_fresh = time.monotonic() - self._lent_at.get(connection, -math.inf) < _FRESH_SECONDS
        unread = select.poll()  # A server that ends a connection says so, or closes it.
        unread.register(connection.fileno(), select.POLLIN)
        if not is_fresh or unread.poll(0):
            await AsyncConnectionPool.check_connection(connection)
        self._lent_at[connection] = time.monotonic()


@asynccontextmanager
async def open_pool(url: str, size: int = 10) -> AsyncIterator[Pool]:
    """Connections commit each statement; work that must be atomic opens a transaction."""
    pool: Pool = AsyncConnectionPool(
        url,
        connection_class=Connection,
        kwargs={"row_factory": dict_row, "autocommit": True, "options": "-c timezone=UTC"},
        min_size=1,
        max_size=size,
        timeout=10,
        check=_Checker(),
        open=False,
    )
    async with pool:
        yield pool


def jsonb(value: BaseModel | Mapping[str, Any]) -> Jsonb:
    return Jsonb(_without_nul(to_jsonable_python(value)))


def _without_nul(value: Any) -> Any:
    """Postgres cannot store that character, and a model or a vendor can send it."""
    if isinstance(value, dict):
        return {key: _without_nul(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nul(item) for item in value]
    return value.replace("\0", "") if isinstance(value, str) else value


async def one(connection: Connection, query: LiteralString, params: Params = ()) -> DictRow | None:
    return await (await connection.execute(query, params)).fetchone()


async def many(connection: Connection, query: LiteralString, params: Params = ()) -> list[DictRow]:
    return await (await connection.execute(query, params)).fetchall()


async def now(connection: Connection) -> datetime:
    """The one clock that every worker shares."""
    (row,) = await many(connection, "SELECT clock_timestamp() AS now")
    moment: datetime = row["now"]
    return moment


async def lock(connection: Connection, name: str) -> None:
    """Hold the named lock until the transaction ends."""
    await connection.execute("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [name])


def _migrations() -> dict[str, str]:
    scripts = (
        f for f in files("store").joinpath("migrations").iterdir() if f.name.endswith(".sql")
    )
    return dict(sorted((f.name.removesuffix(".sql"), f.read_text("utf-8")) for f in scripts))


async def _pending(connection: Connection) -> list[str]:
    table = await connection.execute("SELECT 1 WHERE to_regclass('schema_migrations') IS NOT NULL")
    applied = set()
    if await table.fetchone():
        rows = await connection.execute("SELECT name FROM schema_migrations")
        applied = {row["name"] async for row in rows}
    return [name for name in _migrations() if name not in applied]


async def migrate(url: str) -> list[str]:
    """Apply what is missing, all or nothing, and return its names. Safe to run from many places."""
    connection = await Connection.connect(url, row_factory=dict_row, connect_timeout=10)
    async with connection, connection.transaction():
        await lock(connection, "migrations")
        await connection.execute(
            "CREATE TABLE IF NOT EXISTS schema_migrations"
            " (name text PRIMARY KEY, applied_at timestamptz NOT NULL DEFAULT now())"
        )
        pending, scripts = await _pending(connection), _migrations()
        for name in pending:
            await connection.execute(scripts[name].encode())
            await connection.execute("INSERT INTO schema_migrations (name) VALUES (%s)", [name])
    return pending


async def require_schema(url: str) -> None:
    async with await Connection.connect(
        url, row_factory=dict_row, connect_timeout=10
    ) as connection:
        if pending := await _pending(connection):
            raise SchemaError(f"The database lacks {', '.join(pending)}. Run `refundops migrate`.")
