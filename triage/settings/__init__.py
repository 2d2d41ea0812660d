"""The settings and their defaults, apart from connectors', which own their sections."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from triage.errors import BadInput
from triage.settings.fields import (
    Address,
    Amount,
    Count,
    Country,
    Currency,
    DayRange,
    Days,
    HomePath,
    Language,
    NameOrPath,
    Number,
    Probability,
    TrackingUrl,
    Url,
    WebSecurity,
    WorkingDays,
)
from triage.settings.procedures import Lookup, Procedure


@dataclass(frozen=True)
class Shop:
    name: str = "Customer Support"
    address: Address = "support@localhost"
    signature: str | None = None
    currency: Currency = "USD"  # of files and sources that name none
    language: Language = "en"  # of replies, where the customer's can't be told
    return_address: str | None = None  # where goods are sent back to


@dataclass(frozen=True)
class Delivery:
    """The shop's usual times, in working days. Without them, only a carrier's date is told."""

    handling_days: Days | None = None
    transit_days: DayRange | None = None
    countries: dict[Country, DayRange] = field(default_factory=dict)
    working_days: WorkingDays = ("mon", "tue", "wed", "thu", "fri")
    holidays: tuple[date, ...] = ()
    late_after_days: Days = 3  # an order this far past its stated time waits for a person
    carrier: str | None = None  # of parcels that name none
    tracking_url: TrackingUrl | None = None


@dataclass(frozen=True)
class Policy:
    refund_window_days: Count = 30
    refund_on_cancel: bool = False  # true by default with [shopify] or [woocommerce]
    return_days: Count = 14  # how long a ticket is snoozed while its goods come back
    daily_refund_cap: Amount | None = None  # of each currency that has no cap of its own
    daily_refund_caps: dict[str, Decimal] = field(default_factory=dict)
    large_amount: Amount = Decimal(500)  # from here a refund's priority rises
    review_due_hours: Number = 24
    draft_only: bool = False
    hold_intents: tuple[str, ...] = ()
    max_message_age_days: Number = 7
    max_auto_replies_per_day: Count = 10


@dataclass(frozen=True)
class Classifier:
    model: NameOrPath = "Xenova/all-MiniLM-L6-v2"  # a Hugging Face name, a folder, or "none"
    min_confidence: Probability | None = None  # None: the threshold that came with the model
    max_risk: Probability | None = None
    routine_intents: tuple[str, ...] = ()  # trained labels that the articles may answer
    languages: tuple[Language, ...] = ()  # ISO 639-1; none: all that are built in
    models_folder: HomePath | None = None  # holds OWNER/NAME/ of each model, in place of downloads


@dataclass(frozen=True)
class Articles:
    min_score: Probability | None = None  # 0 to 1: how sure the answer check must be
    other_language: Literal["quote", "hold"] = "quote"  # an answer not in the customer's language
    base_url: Url | None = None  # an article's address is this and its name
    rerank: bool | None = None  # None: for a help centre of many articles


@dataclass(frozen=True)
class Mail:
    own_addresses: tuple[Address, ...] = ()  # beside shop.address
    contact_forms: tuple[Address, ...] = ()
    trusted_servers: tuple[str, ...] = ()  # ids in Authentication-Results


@dataclass(frozen=True)
class Llm:
    url: str = field(repr=False)  # up to and including /v1
    model: str
    api_key_env: str = "TRIAGE_LLM_API_KEY"
    api_key_file: HomePath | None = None
    security: WebSecurity = "tls"
    ca_file: HomePath | None = None
    timeout: Number = 30  # for one draft, both tries together


@dataclass(frozen=True)
class Reminders:
    webhook_env: str = "TRIAGE_WEBHOOK_URL"  # a webhook's address is a secret
    webhook_file: HomePath | None = None
    email: Address | None = None


@dataclass(frozen=True)
class Sync:
    folders: tuple[HomePath, ...] = ()


@dataclass(frozen=True)
class Settings:
    database: str | None = None
    tracing: bool = False
    shop: Shop = Shop()
    delivery: Delivery = field(default_factory=Delivery)
    policy: Policy = field(default_factory=Policy)
    classifier: Classifier = Classifier()
    articles: Articles = Articles()
    mail: Mail = Mail()
    sync: Sync = Sync()
    llm: Llm | None = None
    reminders: Reminders | None = None
    procedures: dict[str, Procedure] = field(default_factory=dict)
    lookups: dict[str, Lookup] = field(default_factory=dict)
    # Each a `connectors.base.Section`, by the name of its section.
    connectors: Mapping[str, Any] = field(default_factory=dict)


def secret(env: str, file: str | None) -> str | None:
    """A secret from its file if one is named, else from the environment."""
    if file is None:
        return os.environ.get(env, "").strip() or None
    try:
        return Path(file).read_text(encoding="utf-8-sig").strip() or None
    except (OSError, UnicodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise BadInput(f"The secret file {file} can't be read: {cause}.") from None
