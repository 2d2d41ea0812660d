"""A command in a real pseudo-terminal, and its screen as a person would see it."""

import os
import signal
import sys
import time

import pexpect
import pyte


class Terminal:
    def __init__(self, home, *args, **env):
        self.screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self.screen)
        self.raw = b""
        inherited = {
            k: v for k, v in os.environ.items() if k not in ("VISUAL", "NO_COLOR", "LINES")
        }
        self._child = pexpect.spawn(
            sys.executable,
            ["-m", "triage", *map(str, args)],
            env=inherited | home.env | {"TERM": "xterm-256color", "LANG": "C.UTF-8"} | env,
            dimensions=(24, 80),
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._child.close(force=True)

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def _read(self):
        try:
            data = self._child.read_nonblocking(65536, timeout=0.1)
        except pexpect.TIMEOUT:
            return False
        self.raw += data
        self._stream.feed(data)
        return True

    def see(self, *words):
        """Waits until the screen is still, and shows all of these."""
        deadline = time.monotonic() + 60
        while self._read() or not all(word in self.text for word in words):
            assert time.monotonic() < deadline, f"{words} never appeared in:\n{self.text}"

    def press(self, keys, *then):
        time.sleep(0.4)  # a person reads before pressing
        self._child.send(keys)
        self.see(*then)

    def timed(self, keys, last_drawn):
        """The seconds until the program has drawn these bytes, or has ended."""
        time.sleep(0.4)
        self._child.delaybeforesend = None
        started = time.monotonic()
        self._child.send(keys)
        self._child.expect_exact([last_drawn, b"\x1b[?1049l"], timeout=120)
        seconds, drawn = time.monotonic() - started, self._child.before + self._child.after
        self._stream.feed(drawn + self._child.buffer)
        self._child.buffer = b""
        return seconds

    def kill(self):
        self._child.kill(signal.SIGKILL)
        self._child.wait()

    def type(self, text):
        for letter in text:
            self._child.send(letter)

    def end(self, keys=""):
        """The exit code."""
        time.sleep(0.4)
        self._child.send(keys)
        deadline = time.monotonic() + 120
        try:
            while time.monotonic() < deadline:
                self._read()
        except pexpect.EOF:
            return self._child.wait()
        raise AssertionError(f"it never ended:\n{self.text}")
