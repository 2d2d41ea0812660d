"""mcp: the queue, for an AI assistant."""

import sys

import typer

from triage.cli.common import open_service, say_if_demo
from triage.cli.output import notice
from triage.connectors import extras


def mcp(context: typer.Context) -> None:
    """Serve the queue to an AI assistant over stdio. It can read, note and draft, never send.

    Example, as the command in an MCP client's settings: triage mcp
    """
    extras.require("mcp", "mcp", "`triage mcp`")
    from triage.mcp.server import build

    service = open_service(context)
    say_if_demo(service.app)
    if sys.stdin.isatty():
        notice("Waiting for an MCP client. Put this command in its settings; Ctrl-D ends it.")
    build(service).run()
