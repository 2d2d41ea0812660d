"""Runs a command in a process that is killed as soon as a method has first returned."""

import os
import signal
from functools import partial

from tests.home import finish


def _die_after(owner, name):
    method = getattr(owner, name)

    def dying(*args, **options):
        method(*args, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(owner, name, dying)


def die_after(owner, name, home, command):
    process = home.fork(*command, prepare=partial(_die_after, owner, name))
    assert finish(process).code == -signal.SIGKILL, command
