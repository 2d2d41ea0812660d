"""Runs each command in a process that is killed as soon as a method has first returned.

Usage: python -m tests.crash.dying '[["Class.method", "command", "argument"], …]'
"""

import json
import os
import signal
import sys

from triage.cli.main import build
from triage.service.api import Service
from triage.store.conversations import History
from triage.store.tickets import Tickets

OWNERS = {owner.__name__: owner for owner in (Service, History, Tickets)}


def run(place, args):
    owner, _, name = place.partition(".")
    method = getattr(OWNERS[owner], name)

    def die_after(*args, **options):
        method(*args, **options)
        os.kill(os.getpid(), signal.SIGKILL)

    setattr(OWNERS[owner], name, die_after)
    build(args[0])(args)


if __name__ == "__main__":
    for place, *args in json.loads(sys.argv[1]):
        if not (child := os.fork()):
            run(place, args)
        assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL, args
