"""One MCP server's tools, in the roles that the settings give them."""

import json
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import TYPE_CHECKING, Any

from triage.connectors.accounts.live import LiveAccounts
from triage.connectors.accounts.source import Lookup
from triage.connectors.base import Accounts, Context, Lookups, NotAttempted, Provider
from triage.connectors.credentials import Credentials
from triage.connectors.mcp import EMAIL, TICKET, Reading, Server, filled, texts_in
from triage.domain.plans import Step
from triage.errors import BadInput, PermanentFailure, ServiceDown, ServiceError
from triage.models import Action, Customer, Order, Outcome
from triage.text import counted

# The SDK is slow to import, and `can` needs none of it.
if TYPE_CHECKING:
    from mcp.types import CallToolResult

    from triage.connectors.mcp.connection import Connection


class Tools(Accounts, Lookups, Provider):
    def __init__(self, server: Server, context: Context) -> None:
        self._server, self._context = server, context
        self.service = f"MCP server {server.name_in(context.settings).partition('.')[2]}"
        self._credentials = Credentials(self.service)

    @cached_property
    def _connection(self) -> "Connection":
        from triage.connectors.mcp.connection import Connection

        return Connection(self.service, self._server, self._context.home, self._credentials)

    def orders(self, email: str) -> Sequence[Order]:
        return self._checked(self._server.orders).orders(email) if self._server.orders else []

    def customer(self, email: str) -> Customer | None:
        reading = self._server.customer
        return self._checked(reading).customer(email) if reading else None

    def answers(self, lookup: str) -> bool:
        return lookup in self._server.lookups

    def record(self, lookup: str, email: str) -> Customer | None:
        # The check wants a name or a balance of a customer, and a lookup's record need have none.
        return self._checked(self._server.lookups[lookup], name=None).customer(email)

    def _checked(self, reading: Reading, **defaults: None) -> LiveAccounts:
        currency = self._context.settings.shop.currency
        return LiveAccounts(_Rows(self, reading, defaults), self._credentials, currency)

    def read(self, reading: Reading, email: str) -> Any:
        try:
            result = self._connection.call(reading.tool, filled(reading.args, {EMAIL: email}))
            if result.is_error:
                raise PermanentFailure(self._said(result))
            return _data(result)
        except PermanentFailure as error:
            raise ServiceError(f"{self.service}: {error}") from None
        except (ValueError, ArithmeticError, RecursionError):
            raise ServiceError(f"{self.service}: {reading.tool} answered with no JSON.") from None

    def can(self, step: Step) -> bool:
        return step["action"] in self._server.procedures

    def is_safe_to_repeat(self, action: Action) -> bool:
        doing = self._server.procedures.get(action.action)
        return bool(doing and doing.key)

    def run(self, action: Action) -> Outcome:
        from triage.connectors.mcp.schemas import arguments

        doing = self._server.procedures.get(action.action)
        values = {f"{{args.{name}}}": value for name, value in action.args.items()}
        values |= {EMAIL: action.customer, TICKET: action.ticket}
        if doing is None or any(
            text.startswith("{args.") and text not in values for text in texts_in(doing.args)
        ):
            raise NotAttempted(
                f"{self.service}: {action.action} is not set up as when it was approved. "
                "Set it again until the action has finished."
            )
        if action.customer is None and EMAIL in texts_in(doing.args):
            return Outcome("failed", f"The ticket has no address to give to {doing.tool}.")
        try:
            result = self._connection.call(doing.tool, arguments(doing, values, action.key))
        except PermanentFailure as error:
            return Outcome("failed", str(error))
        except ServiceDown as error:
            if doing.key or isinstance(error, NotAttempted):
                raise
            return Outcome("unknown", str(error))
        if result.is_error:  # the protocol does not tell a refusal from a tool that broke half-way
            return Outcome("failed", f"Check there before approving again. {self._said(result)}")
        return Outcome("done")

    def check(self) -> str:
        from triage.connectors.mcp.schemas import mistakes

        server, tools = self._server, self._connection.tools()
        if found := list(mistakes(server, self._context.settings.procedures, tools)):
            raise BadInput(" ".join(f"{self._credentials.clean(one)}." for one in found))
        if used := len(server.readings()) + len(server.procedures):
            return f"The arguments fit, for {counted(used, 'tool')}."
        return f"None of its tools is used: {self._credentials.clean(', '.join(tools))}."

    def close(self) -> None:
        if "_connection" in vars(self):
            self._connection.close()

    def _said(self, result: "CallToolResult") -> str:
        return f"{self._credentials.clean(' '.join(_texts(result))) or 'The tool failed'}."


class _Rows:
    """A RowSource, so that a tool's records are checked as any account source's are."""

    def __init__(self, tools: Tools, reading: Reading, defaults: dict[str, None]) -> None:
        self._tools, self._reading, self._defaults = tools, reading, defaults

    def rows(self, lookup: Lookup, email: str) -> Sequence[object]:
        reading = self._reading
        data = self._tools.read(reading, email)
        try:
            data = _at(data, reading.path)
            records = data if isinstance(data, list) else [data] if data else []
            return [
                self._defaults | one | {name: _at(one, at) for name, at in reading.fields.items()}
                for one in records
            ]
        except (KeyError, TypeError) as error:
            lacks = f"has no {error.args[0]}" if isinstance(error, KeyError) else "is no record"
            raise ServiceError(
                f"{self._tools.service}: the answer of {reading.tool} {lacks}."
            ) from None

    def selects_by_address(self, lookup: Lookup) -> bool:
        return self._reading.exact

    def close(self) -> None:
        """The connection is the server's."""


def _texts(result: "CallToolResult") -> list[str]:
    return [block.text for block in result.content if block.type == "text"]


def _data(result: "CallToolResult") -> Any:
    data = result.structured_content
    if isinstance(data, dict) and list(data) == ["result"]:  # how SDKs wrap what is no object
        data = data["result"]
    texts = _texts(result) if data is None or isinstance(data, str) else [json.dumps(data)]
    parsed = [json.loads(text, parse_float=Decimal, parse_constant=Decimal) for text in texts]
    return parsed[0] if len(parsed) == 1 else parsed or None


def _at(data: Any, path: str) -> Any:
    for key in filter(None, path.split(".")):
        data = None if data is None else data[key]
    return data
