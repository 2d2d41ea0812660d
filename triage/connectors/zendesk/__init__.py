"""[zendesk]: its tickets as a channel, and its Help Center as the articles."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from triage.connectors.base import Connector, Context, Role, Section
from triage.errors import BadInput
from triage.settings import Settings
from triage.settings.fields import HomePath, Number, Url


@dataclass(frozen=True)
class Zendesk(Section):
    url: Url
    client_id: str
    tickets: bool = True  # False: only the Help Center is used
    since: date | None = None  # where the first sync starts; None: a week ago
    tag: str = "triage_waiting"
    solve: bool = True  # False: a reply leaves the ticket's status as it is
    locales: tuple[str, ...] = ()  # of the Help Center; none: its default one
    secret_env: str = "TRIAGE_ZENDESK_SECRET"
    secret_file: HomePath | None = None
    ca_file: HomePath | None = None
    timeout: Number = 30

    def roles(self) -> Sequence[Role]:
        return ["articles", "inbox", "sender"] if self.tickets else ["articles"]

    def connect(self, context: Context) -> Connector:
        from triage.connectors.zendesk.channel import ZendeskChannel

        return ZendeskChannel(self, context)

    def check_against(self, settings: Settings) -> None:
        from triage.connectors.web import require_https

        require_https("zendesk.url", self.url)
        if self.tag.split() != [self.tag.lower()]:
            raise BadInput("zendesk.tag must be one word in lower case, as Zendesk stores it.")
