"""A command in a real pseudo-terminal, and its screen as a person would see it."""

import os
import signal
import termios
import time
from functools import partial

import pexpect
import pyte
from pexpect.fdpexpect import fdspawn

from triage.cli.review_queue import _DOUBLE_PRESS
from triage.cli.review_ticket import _DECIDING


def _attach(name):
    """Makes this process the one in front of the terminal."""
    os.login_tty(os.open(name, os.O_RDWR))


class Terminal:
    """With `fresh` the command starts as a user's does, and has nothing loaded beforehand."""

    def __init__(self, home, *args, fresh=False, **env):
        self.screen = pyte.Screen(80, 24)
        self._stream = pyte.ByteStream(self.screen)
        self.raw = b""
        self._drawn_at = 0
        master, self._slave = os.openpty()
        termios.tcsetwinsize(master, (24, 80))
        self._terminal = fdspawn(master)
        attach = partial(_attach, os.ttyname(self._slave))
        env = {"TERM": "xterm-256color", "LANG": "C.UTF-8", "LINES": "24"} | env
        env = {"VISUAL": "", "NO_COLOR": ""} | env
        if fresh:
            self._process = home.start(*args, preexec_fn=attach, env=os.environ | home.env | env)
        else:
            self._process = home.fork(*args, prepare=attach, **env)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.kill()
        os.close(self._slave)
        self._terminal.close()

    @property
    def text(self):
        return "\n".join(line.rstrip() for line in self.screen.display)

    def _read(self):
        try:
            data = self._terminal.read_nonblocking(65536, timeout=0.05)
        except pexpect.TIMEOUT:
            return False
        self._drawn_at = time.monotonic()
        self.raw += data
        self._stream.feed(data)
        return True

    def _send_after_reading(self, keys):
        """A key that comes too soon after a new ticket counts as a double press."""
        if keys in tuple(_DECIDING):
            time.sleep(max(self._drawn_at + _DOUBLE_PRESS + 0.02 - time.monotonic(), 0))
        self._terminal.send(keys)

    def _shows(self, words):
        text = self.text
        return all(word in text for word in words)

    def see(self, *words, since=0):
        """Waits until the screen is still, and shows all of these."""
        deadline = time.monotonic() + 60
        while self._read() or self._drawn_at < since or not self._shows(words):
            if self._process.poll() is not None:
                deadline = min(deadline, time.monotonic() + 5)
            assert time.monotonic() < deadline, f"{words} never appeared in:\n{self.text}"

    def press(self, keys, *then):
        self._send_after_reading(keys)
        self.see(*then, since=time.monotonic())

    def timed(self, keys, last_drawn):
        """The seconds until the program has drawn these bytes, or has ended."""
        time.sleep(0.4)
        started = time.monotonic()
        self._terminal.send(keys)
        self._terminal.expect_exact([last_drawn, b"\x1b[?1049l"], timeout=120)
        seconds = time.monotonic() - started
        self._stream.feed(self._terminal.before + self._terminal.after + self._terminal.buffer)
        self._terminal.buffer = b""
        self._drawn_at = time.monotonic()
        return seconds

    def send(self, text):
        self._terminal.send(text)

    def kill(self):
        self._process.send_signal(signal.SIGKILL)
        self._process.wait()

    def type(self, text):
        """Letter by letter, as a person does."""
        for letter in text:
            time.sleep(0.05)
            self._terminal.send(letter)

    def end(self, keys=""):
        """The exit code."""
        self._send_after_reading(keys)
        deadline = time.monotonic() + 120
        while self._process.poll() is None:
            assert time.monotonic() < deadline, f"it never ended:\n{self.text}"
            self._read()
        self.see()
        return self._process.poll()
