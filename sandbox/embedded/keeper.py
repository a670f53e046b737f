"""A process that runs one server for as long as anybody holds its users' lock.

It is started as a script, in a session of its own, and needs only the standard library.
"""

import ctypes
import fcntl
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

_STOP_SIGNAL = signal.SIGINT  # A quick, clean shutdown for both servers.
_STOP_SECONDS = 30
_PR_SET_PDEATHSIG = 1


def keep(plan: dict[str, Any]) -> None:
    with Path(plan["users_lock"]).open("rb") as users:
        server = subprocess.Popen(plan["command"], preexec_fn=_end_with_keeper, **plan["options"])
        finished = threading.Event()

        def when_unused() -> None:
            fcntl.flock(users, fcntl.LOCK_EX)  # Kept to the end, so newcomers wait for that.
            finished.set()

        def when_crashed() -> None:
            server.wait()
            finished.set()

        signal.signal(signal.SIGTERM, lambda *_: server.send_signal(_STOP_SIGNAL))
        signal.signal(signal.SIGUSR1, lambda *_: server.send_signal(plan["crash_signal"]))
        threading.Thread(target=when_unused, daemon=True).start()
        watcher = threading.Thread(target=when_crashed, daemon=True)
        watcher.start()
        finished.wait()
        server.send_signal(_STOP_SIGNAL)
        watcher.join(_STOP_SECONDS)
        server.kill()
        watcher.join()
        if plan["temporary_folder"] and os.getppid() != plan["owner"]:
            shutil.rmtree(plan["temporary_folder"], ignore_errors=True)
        os._exit(0)  # Frees the locks together, with no thread to wait for.


def _end_with_keeper() -> None:
    signal.signal(_STOP_SIGNAL, signal.SIG_DFL)  # A shell's background jobs ignore it.
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, int(_STOP_SIGNAL))


if __name__ == "__main__":
    keep(json.loads(sys.argv[1]))
