"""Who a mail is from: a customer, a form, a colleague, a machine, or the shop itself."""

import re
from dataclasses import dataclass, replace
from email.message import Message

from triage.intake import automatic, cues, dmarc
from triage.intake.forms import Form
from triage.intake.mime import addresses, header, keyword
from triage.intake.options import ReadOptions
from triage.intake.quotes import Words
from triage.settings import Shop

_OWN_MAIL = "It is the shop's own mail."
_DAEMON = re.compile(r"(mailer-daemon|postmaster)@")
_ROBOT = re.compile(
    r"(.*[-_.+])?(mailer|forms?|form\w+|submissions?|notif\w+|wordpress|web(site|master)?|www-data)"
    r"([-_.+\d].*)?"
)
_ROLE = re.compile(r"support|help|info|hello|sales|service|billing|team|news\w*|reply.*|care")
# A shop with such an address shares its domain with its customers.
_WEBMAIL = re.compile(
    r"(gmail|googlemail|outlook|hotmail|live|yahoo|icloud|me|aol|gmx|web|proton|protonmail|fastmail"
    r"|orange|t-online|libero|yandex|mail|zoho)(\.\w{2,3}){1,2}"
)


@dataclass(frozen=True)
class Origin:
    sender: str | None
    verified: bool | None = None
    automatic: str | None = None
    hold: str | None = None
    is_form: bool = False


def own_addresses(mail: Message, options: ReadOptions) -> frozenset[str]:
    own = {address.lower() for address in (options.shop_address, *options.mail.own_addresses)}
    senders = set(addresses(mail, "From"))
    if options.shop_address == Shop.address:  # the settings don't say yet what the shop's is
        to = {*addresses(mail, "To"), *addresses(mail, "Cc"), *addresses(mail, "Delivered-To")}
        own |= senders if to == senders else set()
    return frozenset(own)


def origin_of(
    mail: Message, options: ReadOptions, own: frozenset[str], words: Words, form: Form | None
) -> Origin:
    origin = _origin(mail, options, own, words, form)
    # A report returns our own words, or those of the mail that we answered.
    is_report = mail.get_content_type() == "multipart/report" or _DAEMON.match(origin.sender or "")
    if origin.automatic in (None, _OWN_MAIL) or is_report or not cues.needs_person(words.text):
        return origin
    hold = f"It looks automatic, but seems to hold a request. {origin.automatic}"
    return replace(origin, automatic=None, hold=hold)


def _origin(
    mail: Message, options: ReadOptions, own: frozenset[str], words: Words, form: Form | None
) -> Origin:
    senders = addresses(mail, "From")
    sender = senders[0] if senders else None
    named = [*addresses(mail, "Reply-To"), *([form.email] if form and form.email else [])]
    visitor = next((it for it in named if it not in own and it != sender), None)

    is_named_form = sender in {address.lower() for address in options.mail.contact_forms}
    if is_named_form and visitor:
        # Anyone can type an address into a form, and only Reply-To is the form's own word.
        is_sure = visitor in addresses(mail, "Reply-To")
        hold = None if is_sure else "The address to answer was read from the form's text."
        return Origin(visitor, False, hold=hold, is_form=True)
    if reason := automatic.automatic_answer(mail):
        return Origin(sender, automatic=reason)
    if is_named_form and (form or words.forwarded or sender not in own):
        return Origin(None, False, hold="The contact form gave no address to answer.", is_form=True)
    if sender and (relayed := _from_inside(mail, sender, own, words)):
        return relayed
    if sender and visitor and _may_be_form(mail, sender, visitor, own, form):
        hold = f"It may be from a contact form. If so, add {sender} to mail.contact_forms."
        return Origin(visitor, False, hold=hold, is_form=True)
    if sender in own:
        if form:
            return Origin(
                None, False, hold="It may be a contact form's, with no address to answer."
            )
        return Origin(sender, automatic=_OWN_MAIL)
    if reason := _machine(mail, sender, own, words):
        return Origin(sender, automatic=reason)
    return _customer(mail, senders, options, own, words)


def _from_inside(mail: Message, sender: str, own: frozenset[str], words: Words) -> Origin | None:
    """A customer's mail that the shop's group address or a colleague passed on."""
    if not _is_inside(sender, own):
        return None
    writers = [*addresses(mail, "X-Original-From"), *addresses(mail, "X-Original-Sender")]
    if writers and not _is_inside(writers[0], own):
        if reason := automatic.no_reply(writers[0]):
            return Origin(writers[0], automatic=reason)
        return Origin(writers[0], False, hold="The shop's group address relayed this mail.")
    writer = words.quoted_from
    is_outsider = writer is not None and not _is_inside(writer, own)
    if words.forwarded and is_outsider:
        return Origin(
            writer, False, hold=f"{sender} forwarded this mail. A reply goes to {writer}."
        )
    if words.forwarded or (is_outsider and sender not in own):
        return Origin(sender, hold="A colleague passed this on, so a reply goes to the shop.")
    return None


def _machine(mail: Message, sender: str | None, own: frozenset[str], words: Words) -> str | None:
    if automatic.has_null_sender(mail):
        return "It has no return address, as mail from a machine does."
    if automatic.has_program_mark(mail) and automatic.is_receipt(words.text):
        return "It only confirms that our mail arrived, as helpdesks do."
    listed = None if _relayed_by(mail, own) else automatic.list_mail(mail)
    return automatic.no_reply(sender) or listed


def _customer(
    mail: Message, senders: list[str], options: ReadOptions, own: frozenset[str], words: Words
) -> Origin:
    if not senders:
        return Origin(None, hold="The mail has no valid sender address.")
    sender = senders[0]
    if len(senders) > 1:
        return Origin(sender, False, hold="The mail names more than one sender.")
    verified = dmarc.verified(mail, sender, options.mail.trusted_servers)
    if verified is False:
        return Origin(sender, False, hold="The sender failed the DMARC check, and may be forged.")
    if automatic.is_receipt(words.text):
        return Origin(sender, verified, hold="It reads like another helpdesk's acknowledgement.")
    is_unasked = automatic.wants_no_answer(mail) and "?" not in words.text
    if is_unasked or keyword(mail, "Auto-Submitted") not in ("", "no"):
        # Helpdesks put this on what people write, so it is neither discarded nor answered.
        return Origin(sender, verified, hold="The mail says that a program sent it.")
    to, copied = addresses(mail, "To"), addresses(mail, "Cc")
    if to and own.isdisjoint(to) and any(_is_inside(address, own) for address in copied):
        return Origin(sender, verified, hold=f"It is written to {to[0]}; the shop is only in Cc.")
    return Origin(sender, verified)


def _is_inside(address: str, own: frozenset[str]) -> bool:
    domain = address.partition("@")[2]
    is_shared = _WEBMAIL.fullmatch(domain)
    return address in own or (not is_shared and any(it.endswith(f"@{domain}") for it in own))


def _relayed_by(mail: Message, own: frozenset[str]) -> bool:
    """Whether the list that it came through is one of the shop's own group addresses."""
    named = " ".join(header(mail, name) for name in ("List-Id", "List-Post", "Mailing-List"))
    lists = re.split(r"[\s<>;:,?]+", named.lower())
    return any(_is_inside(it if "@" in it else it.replace(".", "@", 1), own) for it in lists)


def _may_be_form(
    mail: Message, sender: str, visitor: str, own: frozenset[str], form: Form | None
) -> bool:
    """Someone writes on an outsider's behalf, and asks for the answer to go to them."""
    if _is_inside(visitor, own) or automatic.no_reply(visitor):
        return False
    local, _, domain = sender.partition("@")
    is_robot = bool(automatic.no_reply(sender) or _ROBOT.fullmatch(local))
    if visitor not in addresses(mail, "Reply-To"):  # a customer may list their own details
        return is_robot or _is_inside(sender, own)
    if form or _is_inside(sender, own):
        return True
    if visitor.endswith(f"@{domain}") or automatic.list_mail(mail):
        return False
    if _ROLE.fullmatch(visitor.partition("@")[0]):
        return False
    # Forms often put the visitor's name on their own address.
    names = re.findall(r"[^\W\d_]{3,}", header(mail, "From").partition("<")[0].lower())
    return is_robot or (
        any(name in visitor for name in names) and not any(name in sender for name in names)
    )
