"""A real MCP server to run as a process, in a folder: over stdio, or on the loopback port given.

Its tools note each call in calls.jsonl. While the file `hang` exists, they never answer.
"""

import json
import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import anyio
import uvicorn
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field
from starlette.responses import Response

server = MCPServer("tools", log_level="CRITICAL")


async def called(**args):
    hangs = Path("hang").exists()
    with Path("calls.jsonl").open("a") as file:
        file.write(json.dumps({"pid": os.getpid(), **args}) + "\n")
    if hangs:
        await anyio.sleep_forever()


@server.tool()
def search_orders(query: str) -> dict[str, Any]:
    """A loose search, which finds other customers' orders too."""
    mails = {"A-1": "kim@example.com", "A-2": "joakim@example.com"}
    found = [
        {"no": no, "buyer": {"mail": mail}, "total": 19.9, "status": "delivered"}
        for no, mail in mails.items()
        if query in mail
    ]
    return {"data": {"items": found}}


@server.tool()
async def usage(email: str) -> dict[str, int]:
    await called(email=email)
    return {"seats": 4}


@server.tool(annotations=ToolAnnotations(destructive_hint=True, idempotent_hint=True))
async def extend(
    email: str,
    days: Annotated[int, Field(le=30)] = 1,
    plan: Literal["Basic", "Pro"] = "Basic",
    request_id: str = "",
) -> str:
    if days == 13:
        raise ToolError("The trial has ended")
    await called(email=email, days=days, request_id=request_id)
    return "ok"


def with_token(app):
    async def guarded(scope, receive, send):
        has_token = (b"authorization", b"Bearer t0ken") in scope.get("headers", ())
        is_let_in = has_token or scope["type"] != "http"
        await (app if is_let_in else Response(status_code=401))(scope, receive, send)

    return guarded


if __name__ == "__main__" and sys.argv[1:]:
    app = with_token(server.streamable_http_app())
    uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="critical")
elif __name__ == "__main__":
    server.run()
