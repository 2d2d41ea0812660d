"""What the shop's own mail server says about a sender (RFC 8601)."""

import re
from email.message import Message

from triage.intake.mime import without_comments

_MICROSOFT = re.compile(r"(.*\.)?(outlook\.com|office365\.com|microsoft\.com)|microsoft ?(365)?")
_FASTMAIL = re.compile(r"(.*\.)?(messagingengine|fastmail)\.com")
_VERDICT = re.compile(r"\s*dmarc\s*=\s*(pass|fail)\b")


def verified(mail: Message, sender: str, trusted: tuple[str, ...]) -> bool | None:
    """None if no trusted server gave a verdict."""
    passes = []
    for result in _results(mail, {_server(name.lower()) for name in trusted}) if trusted else ():
        if verdict := _VERDICT.match(result):
            domain = re.search(r"header\.from\s*=\s*(\S+)", result)
            checked = (domain[1] if domain else sender).rpartition("@")[2]
            passes.append(verdict[1] == "pass" and checked == sender.partition("@")[2])
    return all(passes) if passes else None


def _server(name: str) -> str:
    """Microsoft 365 writes no id, and Fastmail that of whichever machine took the mail."""
    return "" if _MICROSOFT.fullmatch(name) else "fastmail" if _FASTMAIL.fullmatch(name) else name


def _results(mail: Message, trusted: set[str]) -> list[str]:
    """Those of the topmost trusted header, and of the same server's headers right under it.

    A sender can write headers too, but only below the server's own Received line.
    """
    found: list[list[str]] = []
    chosen, is_topmost = None, True
    for name, value in mail.items():
        if name.lower() == "received" and found:
            return [result for results in found for result in results]
        if name.lower() != "authentication-results":
            continue
        parts = without_comments(value).lower().split(";")
        has_id = "=" not in parts[0]
        server = _server(next(iter(parts[0].split()), "?")) if has_id else ""
        if server in trusted and chosen in (None, server) and (server or is_topmost):
            chosen = server
            found.append(parts[has_id:])
        is_topmost = False
    return [it for results in (found if chosen == "fastmail" else found[:1]) for it in results]
