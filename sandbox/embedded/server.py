"""A server that the processes using one folder share.

Nobody owns it. A keeper process runs it, and three locks in the folder settle the rest:

- `users.lock`: every user holds it shared. The keeper waits to hold it alone, which happens when
  the last user has left or died, and then stops the server.
- `running.lock`: held by the keeper for its life.
- `door.lock`: users come and go one at a time.
"""

import asyncio
import json
import os
import signal
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Coroutine
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO, ClassVar, Self

from sandbox.embedded import keeper
from sandbox.embedded.errors import EmbeddedError
from sandbox.embedded.folders import write_private
from sandbox.embedded.locks import is_locked, lock, try_lock
from sandbox.embedded.ports import choose_port

_START_SECONDS = 120


@dataclass(frozen=True)
class Launch:
    command: list[str]
    options: dict[str, Any] = field(default_factory=dict)  # For Popen.
    variables: dict[str, str] = field(default_factory=dict)


class Server(ABC):
    title: ClassVar[str]
    crash_signal: ClassVar[signal.Signals] = signal.SIGKILL

    def __init__(self, folder: Path, ports: dict[str, int], *, temporary: bool) -> None:
        """`ports` are those to listen on, by name; 0 is any."""
        self._folder = folder
        self._ports = ports
        self._temporary = temporary
        self._log = folder / "server.log"
        self._door = folder / "door.lock"
        self._users = folder / "users.lock"
        self._running = folder / "running.lock"
        self._ports_file = folder / "ports.json"
        self._use: BinaryIO | None = None
        self._keeper: subprocess.Popen[bytes] | None = None

    @abstractmethod
    async def _prepare(self) -> Launch:
        """Make the data ready, and say how to run the server on it."""

    @abstractmethod
    async def _check(self) -> str | None:
        """Why the server cannot be used yet; None when it can."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[Self]:
        await self.start()
        try:
            yield self
        finally:
            await self.stop()

    async def start(self) -> None:
        """Start the server, or join the one that runs on this data, and wait until it answers."""
        try:
            with await lock(self._door):
                self._use = self._use or await lock(self._users, shared=True)
                if is_locked(self._running):
                    self._adopt_ports()
                else:
                    await self._launch()
                await self._wait_until_ready()
        except BaseException as error:
            await self.stop()
            if isinstance(error, OSError):
                raise EmbeddedError(f"{self.title} did not start: {error}") from error
            raise

    async def stop(self) -> None:
        """Stop the server and wait for its end, unless somebody else still uses it."""
        await finish(self._leave())

    async def crash(self) -> None:
        """End it with no chance to save anything. Only the process that launched it can."""
        if self._keeper is None:
            raise EmbeddedError(f"{self.title} was not started by this process.")
        self._keeper.send_signal(signal.SIGUSR1)
        await asyncio.to_thread(self._keeper.wait)
        await self.stop()

    async def _leave(self) -> None:
        use, self._use = self._use, None
        if use is None:
            return
        if not self._folder.exists():  # Deleted under us; the keeper still sees the lock go.
            use.close()
            return
        with use, await lock(self._door):
            use.close()
            if is_locked(self._users):
                # Other users let this through at once; a keeper that is stopping makes it wait.
                (await lock(self._users, shared=True)).close()
                if is_locked(self._users):
                    return
            (await lock(self._running)).close()
            if self._keeper:
                await asyncio.to_thread(self._keeper.wait)

    def _last_ports(self) -> dict[str, int]:
        try:
            return dict(json.loads(self._ports_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            return {}

    def _adopt_ports(self) -> None:
        actual = self._last_ports()
        for name, wanted in self._ports.items():
            if wanted and wanted != actual.get(name):
                raise EmbeddedError(
                    f"{self.title} already runs in {self._folder}, but not on port {wanted}."
                )
        self._ports = {name: actual[name] for name in self._ports if name in actual}

    async def _launch(self) -> None:
        last = self._last_ports()
        self._ports = {
            name: choose_port(port, last.get(name)) for name, port in self._ports.items()
        }
        write_private(self._ports_file, json.dumps(self._ports))
        write_private(self._log, "")
        launch = await self._prepare()
        plan = {
            "command": launch.command,
            "options": launch.options,
            "crash_signal": self.crash_signal,
            "users_lock": str(self._users),
            "temporary_folder": str(self._folder) if self._temporary else None,
            "owner": os.getpid(),
        }
        self._keeper = self._spawn_keeper(plan, launch.variables)

    def _spawn_keeper(
        self, plan: dict[str, Any], variables: dict[str, str]
    ) -> subprocess.Popen[bytes]:
        running = try_lock(self._running)
        assert running, "only the holder of the door takes this lock"
        with running, self._log.open("ab") as log:
            return subprocess.Popen(
                [sys.executable, "-I", "-S", keeper.__file__, json.dumps(plan)],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=self._folder,
                env=server_environment() | variables,
                pass_fds=[running.fileno()],
                start_new_session=True,  # Out of reach of the terminal's Ctrl-C.
            )

    async def _wait_until_ready(self) -> None:
        clock = asyncio.get_running_loop().time
        deadline = clock() + _START_SECONDS
        while problem := await self._check():
            if not is_locked(self._running):
                raise self._failure("it exited")
            if clock() > deadline:
                raise self._failure(f"no answer in {_START_SECONDS} s ({problem})")
            await asyncio.sleep(0.05)

    def _failure(self, cause: str) -> EmbeddedError:
        tail = "\n".join(self._log.read_text("utf-8", "replace").splitlines()[-20:])
        return EmbeddedError(f"{self.title} did not start: {cause}. Its log ends:\n{tail}")


def server_environment() -> dict[str, str]:
    """None of the caller's keys, nor its PG* and TEMPORAL_* settings."""
    return {"PATH": os.defpath, "LC_ALL": "C", "TZ": "UTC"}


async def finish(work: Coroutine[Any, Any, None]) -> None:
    """Do all of the work even if cancelled meanwhile; the cancellation follows it."""
    task = asyncio.ensure_future(work)
    cancelled = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    task.result()
    if cancelled:
        raise cancelled
