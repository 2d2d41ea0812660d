"""What the test servers share: finding, starting and stopping a program on loopback."""

import json
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

HOST = "127.0.0.1"


def missing(reason: str) -> None:
    if os.environ.get("TRIAGE_TESTS_NO_SKIP") == "1":
        pytest.fail(reason)
    pytest.skip(reason)


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind((HOST, 0))
        return probe.getsockname()[1]


def server_user() -> pwd.struct_passwd:
    """Neither PostgreSQL nor Dovecot's mail process runs as root."""
    return pwd.getpwnam("nobody") if os.getuid() == 0 else pwd.getpwuid(os.getuid())


def as_server_user() -> dict:
    """Arguments for `subprocess`."""
    user = server_user()
    if user.pw_uid == os.getuid():
        return {}
    return {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []}


def hand_over(path: Path) -> Path:
    user = server_user()
    if user.pw_uid != os.getuid():
        shutil.chown(path, user.pw_uid, user.pw_gid)
    return path


def server_folder(name: str) -> Path:
    """Not under pytest's tmp_path, which another user can't enter."""
    return hand_over(Path(tempfile.mkdtemp(prefix=f"triage-{name}-")))


def wait_until(ready: Callable[[], bool], process: subprocess.Popen, log: Path) -> None:
    deadline = time.monotonic() + 60
    while not ready():
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{process.args[0]} did not start:\n{log.read_text()}")
        time.sleep(0.02)


def end(process: subprocess.Popen | None, signal: int) -> None:
    if process is None:
        return
    process.send_signal(signal)
    try:
        process.wait(30)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def section(name: str, values: dict[str, object]) -> str:
    """A section of triage.toml."""
    lines = [f"{key} = {json.dumps(value)}" for key, value in values.items() if value is not None]
    return "\n".join([f"[{name}]", *lines, ""])


@contextmanager
def trickling(start: bytes):
    """The port of a server that sends `start`, and then more of the same line without end."""
    over = threading.Event()

    def serve():
        with suppress(OSError), server.accept()[0] as client:
            client.sendall(start)
            while not over.wait(0.02):
                client.sendall(b".")

    with socket.create_server((HOST, 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        try:
            yield server.getsockname()[1]
        finally:
            over.set()
