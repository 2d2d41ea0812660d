"""Mail as a channel: [imap] reads it, and [smtp] sends it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from triage.connectors.base import Connector, Context, Role, Section
from triage.errors import BadInput
from triage.settings import Settings, Shop
from triage.settings.fields import HomePath, Number, Port, Url

Security = Literal["starttls", "tls", "none"]


@dataclass(frozen=True)
class Imap(Section):
    host: str
    user: str
    port: Port | None = None  # None: the usual one for `security`
    security: Security = "tls"
    folder: str = "INBOX"
    password_env: str = "TRIAGE_IMAP_PASSWORD"
    password_file: HomePath | None = None
    token_command: str | None = field(default=None, repr=False)  # prints an OAuth2 access token
    since: str | None = None  # the first run starts at this date, or at "all"; None: from now
    authority: Url | None = None  # with client_id: Microsoft 365, and the password is its secret
    client_id: str | None = None
    ca_file: HomePath | None = None
    timeout: Number = 30

    def roles(self) -> Sequence[Role]:
        return ["inbox"]

    def connect(self, context: Context) -> Connector:
        from triage.connectors.mail.channel import MailInbox

        return MailInbox(self, context)

    def check_against(self, settings: Settings) -> None:
        _check_microsoft("imap", self)


@dataclass(frozen=True)
class Smtp(Section):
    host: str
    port: Port | None = None
    security: Security = "starttls"
    user: str | None = None
    password_env: str = "TRIAGE_SMTP_PASSWORD"
    password_file: HomePath | None = None
    token_command: str | None = field(default=None, repr=False)
    authority: Url | None = None  # with client_id: Microsoft 365, and the password is its secret
    client_id: str | None = None
    ca_file: HomePath | None = None
    timeout: Number = 30

    def roles(self) -> Sequence[Role]:
        return ["sender"]

    def connect(self, context: Context) -> Connector:
        from triage.connectors.mail.channel import MailSender

        return MailSender(self, context)

    def check_against(self, settings: Settings) -> None:
        _check_microsoft("smtp", self)
        if settings.shop.address == Shop.address:
            raise BadInput("[smtp] needs shop.address, the address that replies come from.")


def _check_microsoft(name: str, section: Imap | Smtp) -> None:
    is_whole = section.client_id and section.user and str(section.authority).startswith("https://")
    if (section.authority or section.client_id) and (section.token_command or not is_whole):
        raise BadInput(
            f"For Microsoft 365, [{name}] needs user, client_id and an https:// authority, "
            "and no token_command."
        )
