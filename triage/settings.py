"""The settings, and their defaults. `settings_file` reads them from triage.toml."""

import os
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Literal

from triage.errors import BadInput

Security = Literal["starttls", "tls", "none"]


@dataclass(frozen=True)
class Shop:
    name: str = "Customer Support"
    address: str = "support@localhost"
    signature: str | None = None
    currency: str = "USD"  # of files and sources that name none


@dataclass(frozen=True)
class Policy:
    refund_window_days: int = 30
    daily_refund_cap: Decimal | None = None  # of each currency that has no cap of its own
    daily_refund_caps: dict[str, Decimal] = field(default_factory=dict)
    large_amount: Decimal = Decimal(500)  # from here a refund's priority rises
    review_due_hours: float = 24
    draft_only: bool = False
    hold_intents: tuple[str, ...] = ()
    max_message_age_days: float = 7
    max_auto_replies_per_day: int = 10


@dataclass(frozen=True)
class Classifier:
    model: str = "Xenova/all-MiniLM-L6-v2"  # a Hugging Face name, a folder, or "none"
    min_confidence: float | None = None  # None: the threshold that came with the model
    max_risk: float | None = None
    routine_intents: tuple[str, ...] = ()  # trained labels that the articles may answer


@dataclass(frozen=True)
class Articles:
    min_score: float | None = None  # 0 to 1: how sure the answer check must be


@dataclass(frozen=True)
class Mail:
    own_addresses: tuple[str, ...] = ()  # beside shop.address
    contact_forms: tuple[str, ...] = ()
    trusted_servers: tuple[str, ...] = ()  # ids in Authentication-Results


@dataclass(frozen=True)
class Llm:
    url: str = field(repr=False)  # up to and including /v1
    model: str
    api_key_env: str = "TRIAGE_LLM_API_KEY"
    api_key_file: str | None = None
    security: Literal["tls", "none"] = "tls"
    ca_file: str | None = None
    timeout: float = 30  # for one draft, both tries together


@dataclass(frozen=True)
class Imap:
    host: str
    user: str
    port: int | None = None  # None: the usual one for `security`
    security: Security = "tls"
    folder: str = "INBOX"
    password_env: str = "TRIAGE_IMAP_PASSWORD"
    password_file: str | None = None
    token_command: str | None = field(default=None, repr=False)  # prints an OAuth2 access token
    since: str | None = None  # the first run starts at this date, or at "all"; None: from now
    ca_file: str | None = None
    timeout: float = 30


@dataclass(frozen=True)
class Smtp:
    host: str
    port: int | None = None
    security: Security = "starttls"
    user: str | None = None
    password_env: str = "TRIAGE_SMTP_PASSWORD"
    password_file: str | None = None
    token_command: str | None = field(default=None, repr=False)
    ca_file: str | None = None
    timeout: float = 30


@dataclass(frozen=True)
class Actions:
    kind: Literal["http", "stripe"]
    url: str | None = field(default=None, repr=False)  # for Stripe, another API base
    secret_env: str = "TRIAGE_ACTIONS_SECRET"  # Stripe's API key, or the secret that signs posts
    secret_file: str | None = None
    security: Literal["tls", "none"] = "tls"  # "none" lets a secret leave the machine in clear
    ca_file: str | None = None
    timeout: float = 20


@dataclass(frozen=True)
class AccountSource:
    kind: Literal["sql", "rest", "custom"]
    url: str | None = field(default=None, repr=False)  # sql: a SQLite file or a postgresql:// URL
    orders_query: str | None = None  # takes :email
    customer_query: str | None = None
    orders_url: str | None = field(default=None, repr=False)  # holds {email}
    customer_url: str | None = field(default=None, repr=False)
    factory: str | None = None  # module:factory
    options: dict[str, str] = field(default_factory=dict, repr=False)  # passed to the factory
    secret_env: str = "TRIAGE_ACCOUNTS_SECRET"  # a bearer token, or the database's password
    secret_file: str | None = None
    security: Literal["tls", "none"] = "tls"
    ca_file: str | None = None
    timeout: float = 5


@dataclass(frozen=True)
class Reminders:
    webhook_env: str = "TRIAGE_WEBHOOK_URL"  # a webhook's address is a secret
    webhook_file: str | None = None
    email: str | None = None


@dataclass(frozen=True)
class Sync:
    folders: tuple[str, ...] = ()


@dataclass(frozen=True)
class Settings:
    database: str | None = None
    tracing: bool = False
    shop: Shop = Shop()
    policy: Policy = field(default_factory=Policy)
    classifier: Classifier = Classifier()
    articles: Articles = Articles()
    mail: Mail = Mail()
    sync: Sync = Sync()
    llm: Llm | None = None
    imap: Imap | None = None
    smtp: Smtp | None = None
    actions: Actions | None = None
    accounts: AccountSource | None = None
    reminders: Reminders | None = None


def secret(env: str, file: str | None) -> str | None:
    """A secret from its file if one is named, else from the environment."""
    if file is None:
        return os.environ.get(env, "").strip() or None
    try:
        return Path(file).read_text(encoding="utf-8-sig").strip() or None
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise BadInput(f"The secret file {file} can't be read: {cause}.") from None
