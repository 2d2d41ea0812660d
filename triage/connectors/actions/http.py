"""Posts approved actions to the shop's own endpoint."""

import hmac
import json

from triage.connectors.actions import Actions
from triage.connectors.base import Provider
from triage.connectors.credentials import Credentials
from triage.connectors.web import Answer, Web, refuse_exposed_secret
from triage.domain.addresses import check_url
from triage.domain.plans import Step
from triage.errors import ServiceError
from triage.models import Action, Outcome

_SERVICE = "Actions endpoint"
# What every endpoint knows. Other actions, and the details of these, go only if it `accepts` them.
_BASIC_ACTIONS = ("refund", "cancel_order", "cancel_subscription")
_DETAILS = ("step", "lines", "args")


class HttpActions(Provider):
    def __init__(self, settings: Actions) -> None:
        self._settings = settings
        self._url = check_url("[actions] url", settings.url)
        self._credentials = Credentials(_SERVICE)
        self._web = Web(_SERVICE, self._url, self._credentials, settings.timeout, settings.ca_file)

    def can(self, step: Step) -> bool:
        return step["action"] in (*_BASIC_ACTIONS, *self._settings.accepts)

    def is_safe_to_repeat(self, action: Action) -> bool:
        return True  # the endpoint is sent the key as Idempotency-Key

    def run(self, action: Action) -> Outcome:
        # The status is fixed so that every try sends the same bytes.
        fields = action.as_json() | {"status": "pending", "payment_id": action.payment_id}
        if action.action in _BASIC_ACTIONS and action.action not in self._settings.accepts:
            fields = {key: value for key, value in fields.items() if key not in _DETAILS}
        body = json.dumps(fields).encode()
        headers = {"Content-Type": "application/json", "Idempotency-Key": action.key}
        if secret := self._secret():
            digest = hmac.new(secret.encode(errors="surrogateescape"), body, "sha256").hexdigest()
            headers["X-Triage-Signature"] = f"sha256={digest}"
        answer = self._web.request("POST", self._url, headers, body)
        if answer.ok:
            return Outcome("done", reference=self._field(answer.json(), "reference", "id"))
        said = ": ".join(filter(None, [f"HTTP {answer.status}", self._reason(answer)]))
        if 400 <= answer.status < 500 and answer.status not in (408, 409, 429):
            return Outcome("failed", f"The shop's endpoint refused it with {said}.")
        raise ServiceError(f"{_SERVICE}: {said}.")

    def check(self) -> None:
        self._secret()
        self._web.reach()

    def _secret(self) -> str | None:
        # It only signs, and is not sent; a password in the URL is.
        refuse_exposed_secret(_SERVICE, self._url, self._settings.security, has_secret=False)
        return self._credentials.optional(self._settings.secret_env, self._settings.secret_file)

    def _reason(self, answer: Answer) -> str:
        if reason := self._field(answer.json(), "reason", "message", "error", "detail"):
            return reason
        is_page = answer.body.lstrip().startswith(b"<")
        return "" if is_page else self._credentials.clean(answer.body)

    def _field(self, data: object, *names: str) -> str | None:
        if isinstance(data, dict):
            for value in map(data.get, names):
                if isinstance(value, dict):
                    return self._field(value, *names)
                if isinstance(value, str | int) and not isinstance(value, bool):
                    return self._credentials.clean(value)
        return None
