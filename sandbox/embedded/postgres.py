"""PostgreSQL with pgvector, on loopback."""

import asyncio
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psycopg
from psycopg import sql

from sandbox.embedded.errors import EmbeddedError
from sandbox.embedded.folders import open_to_all, server_folder, write_private
from sandbox.embedded.ports import HOST
from sandbox.embedded.programs import POSTGRES, installed
from sandbox.embedded.server import Launch, Server, finish, server_environment

_ROLE = "refundops"
_SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "max_connections": "200",
    "timezone": "UTC",
    # The log names what failed, without the statement or the row: those hold customers' text.
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
    # A container's /dev/shm is often too small for parallel queries and index builds.
    "dynamic_shared_memory_type": "sysv",
}
_THROWAWAY_SETTINGS = {"fsync": "off", "full_page_writes": "off", "synchronous_commit": "off"}


class PostgresServer(Server):
    title = "PostgreSQL"
    crash_signal = signal.SIGQUIT  # As abrupt as SIGKILL, which would leave its children running.

    def __init__(self, programs: Path, folder: Path, port: int | None, *, temporary: bool) -> None:
        super().__init__(folder, {"sql": port or 0}, temporary=temporary)
        self._programs = programs
        self._password_file = folder / "password"

    @property
    def url(self) -> str:
        """Of the maintenance database, as its superuser."""
        return self._url_of("postgres")

    async def create_database(self, name: str | None = None) -> str:
        """The URL of a database of that name, which is created if it is missing."""
        name = name or f"db_{secrets.token_hex(8)}"
        async with await psycopg.AsyncConnection.connect(self.url, autocommit=True) as connection:
            # The second error is what the loser of a race gets.
            with suppress(psycopg.errors.DuplicateDatabase, psycopg.errors.UniqueViolation):
                await connection.execute(sql.SQL("CREATE DATABASE {}").format(sql.Identifier(name)))
        return self._url_of(name)

    def _url_of(self, database: str) -> str:
        login = f"{_ROLE}:{self._password_file.read_text()}"
        return f"postgresql://{login}@{HOST}:{self._ports['sql']}/{quote(database, safe='')}"

    async def _prepare(self) -> Launch:
        cluster = self._folder / "cluster"
        if not cluster.exists():
            await finish(asyncio.to_thread(self._create_cluster, cluster))
        settings = _SETTINGS | (_THROWAWAY_SETTINGS if self._temporary else {})
        return Launch(
            [
                str(self._programs / "postgres"),
                *("-D", _as_postgres_reaches(cluster), "-p", str(self._ports["sql"])),
                *(f"--{name}={value}" for name, value in settings.items()),
            ],
            {"cwd": str(cluster), **_identity()},
        )

    def _create_cluster(self, cluster: Path) -> None:
        """Built aside and then renamed, so an interrupted run leaves no half of one."""
        for abandoned in self._folder.glob("draft-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        draft = self._folder / f"draft-{secrets.token_hex(4)}"
        draft.mkdir(0o700)
        write_private(self._password_file, secrets.token_urlsafe(24))
        password, writer = os.pipe()
        os.write(writer, self._password_file.read_bytes())
        os.close(writer)
        with os.fdopen(password) as stdin, self._log.open("ab") as log:
            if identity := _identity():
                os.chown(draft, identity["user"], identity["group"])
                if sys.platform == "linux":  # There /dev/stdin is opened anew, by initdb's user.
                    os.fchown(password, identity["user"], identity["group"])
            result = subprocess.run(
                [
                    str(self._programs / "initdb"),
                    *("-D", _as_postgres_reaches(draft), "-U", _ROLE, "--pwfile=/dev/stdin"),
                    *("--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"),
                    *("--locale-provider=builtin", "--builtin-locale=C.UTF-8"),
                    *(f"--set={name}={value}" for name, value in _SETTINGS.items()),
                    *(["--no-sync"] if self._temporary else []),
                ],
                stdin=stdin,
                stdout=log,
                stderr=log,
                cwd=draft,
                env=server_environment(),
                start_new_session=True,
                **identity,
            )
        if result.returncode:
            raise self._failure("initdb failed")
        draft.rename(cluster)

    async def _check(self) -> str | None:
        try:
            connection = await psycopg.AsyncConnection.connect(self.url, connect_timeout=5)
        except psycopg.OperationalError as error:
            if "password authentication failed" in str(error):
                raise self._failure(f"{self._password_file} does not fit the data") from None
            return str(error)
        await connection.close()
        return None


def _identity() -> dict[str, Any]:
    """Popen's arguments for who runs Postgres, which refuses to be root."""
    if os.geteuid() != 0:
        return {}
    try:
        nobody = pwd.getpwnam("nobody")
    except KeyError:
        raise EmbeddedError("PostgreSQL refuses root, and there is no user `nobody`.") from None
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def _as_postgres_reaches(cluster: Path) -> str:
    if os.geteuid() != 0 or open_to_all(cluster.parent):
        return str(cluster)
    if sys.platform == "linux":
        return "/proc/self/cwd"  # It is started inside, so the folders above can stay closed.
    raise _closed(cluster.parent, "REFUNDOPS_DATA_DIR")


def _closed(folder: Path, setting: str) -> EmbeddedError:
    return EmbeddedError(
        f"PostgreSQL refuses root and runs as `nobody`, who cannot reach {folder}. "
        f"Set {setting} to a folder that other users may enter."
    )


@asynccontextmanager
async def run_postgres(
    data_dir: Path | None = None, port: int | None = None
) -> AsyncIterator[PostgresServer]:
    """A server on the data in `data_dir`/postgres, or on temporary data."""
    programs = await installed(POSTGRES)
    if os.geteuid() == 0 and not open_to_all(programs):
        raise _closed(programs, "REFUNDOPS_CACHE_DIR")
    with server_folder(data_dir, "postgres", 0o711) as folder:
        server = PostgresServer(programs, folder, port, temporary=data_dir is None)
        async with server.running():
            yield server
