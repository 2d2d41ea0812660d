"""Gets a connector's secrets, and keeps them out of its messages."""

import base64
import json
import logging
import re
import subprocess
from collections.abc import Callable
from urllib.parse import quote, quote_plus, unquote

from triage.connectors.mail import Imap, Smtp
from triage.errors import BadInput, ServiceDown
from triage.settings import secret
from triage.text import one_line

_LONGEST_CAUSE = 300
_SHORTEST_TOKEN = 8  # shorter parts of a URL are words such as "v1" and "orders"


class Credentials:
    """Remembers each secret that it hands out, because servers and libraries repeat them."""

    def __init__(self, service: str) -> None:
        self._service = service
        self._hidden: frozenset[str] = frozenset()

    def optional(self, env: str, file: str | None) -> str | None:
        try:
            value = secret(env, file)
        except BadInput as error:
            raise ServiceDown(f"{self._service}: {error}") from None
        if value:
            self.hide(value)
        return value

    def required(self, what: str, env: str, file: str | None) -> str:
        value = self.optional(env, file)
        if value is None:
            remedy = f"{file} is empty" if file else f"Set {env}"
            raise ServiceDown(f"{self._service}: there is no {what}. {remedy}.")
        return self.sendable(what, value)

    def sendable(self, what: str, value: str) -> str:
        if not value.isprintable():
            raise ServiceDown(f"{self._service}: the {what} must be one line of plain text.")
        return value

    def for_mail(self, settings: Imap | Smtp, token: Callable[[], str] | None = None) -> str:
        """The OAuth2 token if there is a source of one, else the password."""
        if token:
            value = token()
        elif settings.token_command:
            value = self._token(settings.token_command, settings.timeout)
        else:
            value = self.required("password", settings.password_env, settings.password_file)
        self.hide(value, sasl_plain(settings.user, value), sasl_xoauth2(settings.user, value))
        return value

    def hide(self, *values: str) -> None:
        forms: set[str] = set()
        for value in filter(None, values):
            raw = value.encode(errors="replace")
            forms |= {value, quote(raw, safe=""), quote_plus(raw), base64.b64encode(raw).decode()}
            forms |= {json.dumps(value)[1:-1], repr(value)[1:-1], repr(raw)[2:-1]}
        self._hidden |= forms

    def hide_parts_of(self, url: str, path: bool = False) -> None:
        """Its password and what may be tokens. By pattern, as a malformed URL has them too."""
        address, _, query = url.partition("?")
        parts = re.split("[&=#]", query) + (address.split("/")[3:] if path else [])
        parts = [part for part in parts if len(part) >= _SHORTEST_TOKEN]
        parts += re.findall(r"password=([^&\s]+)", url)
        if login := re.search(r"://([^:/@]*):(.*)@", url):
            self.hide(f"{unquote(login[1])}:{unquote(login[2])}")
            parts += [login[2], *re.split("[@/?#]", login[2])]
        elif login := re.search(r"^https?://([^/]*)@", url):
            parts += [login[1], f"{login[1]}:"]
        self.hide(*parts, *map(unquote, parts))

    def clean(self, cause: object) -> str:
        """Words from outside, as one short line without secrets or a full stop."""
        text = cause.decode(errors="replace") if isinstance(cause, bytes) else str(cause)
        for value in sorted(self._hidden, key=len, reverse=True):
            text = text.replace(value, "***")
        return one_line(text, _LONGEST_CAUSE).rstrip(".")

    def _token(self, command: str, timeout: float) -> str:
        # Nothing that the command prints is repeated: any of it may be a secret.
        try:
            done = subprocess.run(
                command, shell=True, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout
            )
        except subprocess.TimeoutExpired:
            problem = f"did not finish in {timeout:g} s"
        except (OSError, ValueError):
            problem = "could not be started"
        else:
            if done.returncode == 0 and re.fullmatch(rb"[!-~]+", done.stdout.strip()):
                return done.stdout.strip().decode()
            problem = f"exited with {done.returncode}" if done.returncode else "printed no token"
        raise ServiceDown(f"{self._service}: token_command {problem}. Run it by hand to see why.")


def sasl_plain(user: str | None, password: str) -> str:
    return f"\0{user}\0{password}"


def sasl_xoauth2(user: str | None, token: str) -> str:
    return f"user={user}\x01auth=Bearer {token}\x01\x01"


def silence(*loggers: str) -> None:
    """For libraries that log whole URLs and replies."""
    for name in loggers:
        logging.getLogger(name).setLevel(logging.ERROR)
