"""What the processes of `tests.forked` have loaded when they start."""

import gc
import os
import tempfile
from importlib import import_module
from pathlib import Path

_LOADED_LATE = (
    "httpx",
    "langgraph.checkpoint.postgres",
    "pytest",  # by the tests' own modules
    "triage.cli.review_ticket",
    "triage.service.worker",
)


def _load():
    from tests import models
    from tests.home import Home
    from tests.servers.certificates import no_public_authorities
    from triage.languages.guess import likeliest

    no_public_authorities()
    models.share()
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home.ask("Where is my order?")
        home.ask("Please refund my order", ticket="t1")
        home("resume", "t1", "--approve")
        home("sync")
    likeliest("")
    for name in _LOADED_LATE:
        import_module(name)


gc.disable()
os.environ["OPENBLAS_NUM_THREADS"] = "1"  # threads don't survive a fork
os.environ.pop("TRIAGE_DATABASE", None)
_load()
gc.freeze()
gc.enable()
