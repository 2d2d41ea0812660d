"""Real `triage` processes, forked from one that has already imported everything and loaded the
models. Starting a new interpreter costs seconds, and the tests start hundreds."""

import multiprocessing
import multiprocessing.connection
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

_server = multiprocessing.get_context("forkserver")
_server.set_forkserver_preload(["tests.preloaded"])
started = []  # for the test's teardown


def _run(args, env, out, err, prepare):
    from triage.__main__ import main

    os.environ.clear()
    os.environ.update(env)
    sys.path[:0] = filter(None, env.get("PYTHONPATH", "").split(os.pathsep))
    sys.argv = ["triage", *args]
    for number, path in enumerate((os.devnull, out, err)):
        os.dup2(os.open(path, os.O_RDWR), number)
    # A shell starts its background jobs with Ctrl-C ignored, and their children inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if prepare:
        prepare()
    # Opened anew, since a stream knows what kind of file it was opened on.
    sys.stdin, sys.stdout, sys.stderr = (
        os.fdopen(n, "w" if n else "r", 1 if os.isatty(n) or n == 2 else -1, "utf-8", closefd=False)
        for n in range(3)
    )
    main()


class Forked:
    """As much of `subprocess.Popen` as the tests use. `prepare` is called in the new process."""

    def __init__(self, home, *args, prepare=None, **env):
        self.args = list(map(str, args))
        folder = Path(tempfile.mkdtemp(prefix="process-", dir=home.folder))
        self._outputs = [folder / "out", folder / "err"]
        for path in self._outputs:
            path.touch()
        given = (self.args, os.environ | home.env | env, *self._outputs, prepare)
        self._process = _server.Process(target=_run, args=given)
        self._process.start()
        started.append(self)
        self._polling = threading.Lock()  # the exit code can be read only once

    def poll(self):
        with self._polling:
            return self._process.exitcode

    returncode = property(poll)

    def wait(self, timeout=300):
        if not multiprocessing.connection.wait([self._process.sentinel], timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def communicate(self, timeout=300):
        self.wait(timeout)
        return [path.read_text() for path in self._outputs]

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self._process.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)
