"""A session with one MCP server: opened when it is needed, and dropped after any failure."""

import logging
import math
import os
import tempfile
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, suppress
from pathlib import Path
from typing import Any, TextIO, TypeVar
from urllib.parse import urlsplit

import anyio
import httpx2
from anyio.from_thread import BlockingPortal, start_blocking_portal
from mcp import Client, MCPError, StdioServerParameters, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import INVALID_PARAMS, CallToolResult, Tool

from triage.connectors.base import NotAttempted
from triage.connectors.breaker import Breaker
from triage.connectors.credentials import Credentials
from triage.connectors.mcp import Server
from triage.connectors.mcp.schemas import misfit, no_such_tool
from triage.connectors.network import cause, is_loopback, tls_context
from triage.connectors.web import refuse_exposed_secret
from triage.errors import PermanentFailure, ServiceDown

T = TypeVar("T")

# They log tracebacks that hold whole messages. Each failure is reported from here.
for _logger in ("client", "mcp.client", "mcp.shared", "httpx2"):
    logging.getLogger(_logger).setLevel(logging.CRITICAL)


class Connection:
    def __init__(self, service: str, server: Server, home: Path, credentials: Credentials) -> None:
        self._service, self._server, self._home = service, server, home
        self._credentials = credentials
        self._lock = threading.RLock()
        self._breaker = Breaker()
        self._stack = ExitStack()
        self._session: tuple[BlockingPortal, Client] | None = None
        self._stderr: TextIO | None = None
        self._status = 0  # of the latest HTTP answer

    def tools(self) -> dict[str, Tool]:
        """Asks each time, which also shows that the server is there. Raises NotAttempted."""
        with self._lock:
            try:
                self._breaker.admit()
            except ServiceDown as error:
                raise NotAttempted(str(error)) from None
            try:
                if self._session:
                    with suppress(MCPError):  # it may have ended or restarted since the last call
                        return self._run(_list_tools)
                self._open()
                return self._run(_list_tools)
            except Exception as error:
                raise NotAttempted(str(self._failed(error))) from None

    def call(self, name: str, args: dict[str, Any]) -> CallToolResult:
        """Raises PermanentFailure if it says no. After ServiceDown, the tool may have run."""
        with self._lock:
            tools = self.tools()
            if name not in tools:
                raise NotAttempted(f"{self._service}: {no_such_tool(name, tools)}")
            if problem := misfit(tools[name], args):
                raise PermanentFailure(f"{self._credentials.clean(problem)}.")
            try:
                result = self._run(lambda client: client.call_tool(name, args))
            except Exception as error:
                if isinstance(error, MCPError) and error.code == INVALID_PARAMS:
                    raise PermanentFailure(f"{name}: {self._credentials.clean(error)}.") from None
                raise self._failed(error) from None
            self._breaker.worked()
            return result

    def close(self) -> None:
        with self._lock, suppress(Exception):  # a broken session raises its failure once more
            self._session = self._stderr = None
            self._stack.close()

    def _run(self, request: Callable[[Client], Awaitable[T]]) -> T:
        assert self._session
        portal, client = self._session

        async def in_time() -> T:
            with anyio.fail_after(self._server.timeout):
                return await request(client)

        return portal.call(in_time)

    def _open(self) -> None:
        self.close()
        portal = self._stack.enter_context(start_blocking_portal())
        self._stderr = self._stack.enter_context(tempfile.TemporaryFile("a+", errors="replace"))  # noqa: SIM115
        client = self._stack.enter_context(portal.wrap_async_context_manager(self._client()))
        self._session = portal, client

    @asynccontextmanager
    async def _client(self) -> AsyncIterator[Client]:
        server = self._server
        secret = None
        if server.secret_env or server.secret_file:
            secret = self._credentials.required(
                "token", server.secret_env or "", server.secret_file
            )
        with anyio.fail_after(server.timeout) as starting:
            async with AsyncExitStack() as stack:
                if server.url:
                    http = await stack.enter_async_context(self._http(server.url, secret))
                    transport = streamable_http_client(
                        server.url, http_client=http, keep_open_on_network_error=True
                    )
                else:
                    assert self._stderr
                    transport = stdio_client(self._command(secret), self._stderr)
                # A result that breaks its own schema still tells that the tool ran.
                async with Client(transport, cache=None, validate_tool_results=False) as client:
                    starting.deadline = math.inf
                    yield client

    def _http(self, url: str, secret: str | None) -> httpx2.AsyncClient:
        self._credentials.hide_parts_of(url, path=True)
        refuse_exposed_secret(self._service, url, self._server.security, has_secret=bool(secret))

        async def note_status(response: httpx2.Response) -> None:
            if response.request.method == "POST":
                self._status = response.status_code

        return httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {secret}"} if secret else {},
            verify=tls_context(self._service, self._server.ca_file),
            timeout=None,
            trust_env=not is_loopback(urlsplit(url).hostname or ""),
            event_hooks={"response": [note_status]},
        )

    def _command(self, secret: str | None) -> StdioServerParameters:
        server = self._server
        env = {name: os.environ[name] for name in server.env if name in os.environ}
        self._credentials.hide(*env.values())
        if secret and server.secret_env:
            env[server.secret_env] = secret
        program, *args = server.command
        return StdioServerParameters(command=program, args=args, env=env, cwd=self._home)

    def _failed(self, error: BaseException) -> ServiceDown:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if not isinstance(error, ServiceDown):
            error = ServiceDown(f"{self._service}: {self._credentials.clean(self._why(error))}.")
        self.close()
        self._status = 0
        self._breaker.failed("", error)
        return error

    def _why(self, error: BaseException) -> str:
        if isinstance(error, TimeoutError):
            return f"no answer in {self._server.timeout:g} s"
        if isinstance(error, OSError) and self._server.command:
            return f"{self._server.command[0]} can't be started: {error.strerror}"
        if self._status >= 400:
            return f"it answered HTTP {self._status}"
        if self._stderr and not self._session:  # why it did not start
            self._stderr.seek(0)
            if said := self._stderr.read().strip():
                return f"it ended, saying: {said.splitlines()[-1]}"
        return cause(error)


async def _list_tools(client: Client) -> dict[str, Tool]:
    tools: dict[str, Tool] = {}
    cursor = None
    while True:
        page = await client.list_tools(cursor=cursor)
        tools |= {tool.name: tool for tool in page.tools}
        if not (cursor := page.next_cursor):
            return tools
