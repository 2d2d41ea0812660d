"""Posts reminders to a Slack-compatible webhook."""

import html
import json
import re

from triage.connectors.credentials import Credentials
from triage.connectors.web import Web, is_exposed
from triage.domain.addresses import check_url
from triage.errors import BadInput, PermanentFailure, ServiceDown, ServiceError
from triage.text import printable

_SERVICE = "Reminder webhook"
_LONGEST_POST = 2000  # Discord's limit, the lowest, in UTF-16 units
# Chat services act on these even in plain text: @all, scheme://, [x](link) and bare.domains.
_ACTIVE = re.compile(r"@|:(?=//)|\](?=[(:])|(?<=\w)\.(?=[^\W\d_]{2})")


class Webhook:
    def __init__(self, url: str, timeout: float = 10) -> None:
        self._url = url
        self._timeout = timeout

    def post(self, text: str) -> None:
        """All of the text is shown as it is; none of it can mention or link."""
        try:
            self.check()
        except BadInput as error:
            raise ServiceDown(str(error)) from None
        credentials = Credentials(_SERVICE)
        credentials.hide(self._url)
        credentials.hide_parts_of(self._url, path=True)
        message = {
            "text": _inert(text),
            "mrkdwn": False,
            "unfurl_links": False,
            "unfurl_media": False,
        }
        web = Web(_SERVICE, self._url, credentials, self._timeout)
        headers = {"Content-Type": "application/json"}
        answer = web.request("POST", self._url, headers, json.dumps(message).encode())
        if answer.ok:
            return
        # Slack answers with a word such as channel_not_found. Anything else may repeat the address.
        word = answer.body.decode() if re.fullmatch(rb"[a-z_]{1,40}", answer.body) else ""
        said = (
            f"HTTP {answer.status} {'' if word in self._url else credentials.clean(word)}".strip()
        )
        if answer.status in (401, 403, 404, 410):
            raise ServiceDown(f"{_SERVICE}: {said}. Check its address.")
        temporary = answer.status in (408, 409, 429) or answer.status >= 500
        raise (ServiceError if temporary else PermanentFailure)(f"{_SERVICE}: {said}.")

    def check(self) -> None:
        if is_exposed(check_url("The reminder webhook", self._url)):
            raise BadInput("The reminder webhook's address is a secret, so it must be https://.")


def fits(text: str) -> bool:
    return len(_inert(text).encode("utf-16-le")) // 2 <= _LONGEST_POST


def _inert(text: str) -> str:
    return html.escape(_ACTIVE.sub("\\g<0>\u200b", printable(text)), quote=False)
