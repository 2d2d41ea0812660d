"""Who a mail is from: a customer, a form, a machine, or the shop itself."""

import re
from dataclasses import dataclass
from email.message import Message

from triage.intake.mime import addresses, header
from triage.intake.options import ReadOptions
from triage.settings import Shop

_NO_REPLY = re.compile(
    r"(.*[-_.+])?(no[-_.]?reply|do[-_.]?not[-_.]?reply)([-_.+\d].*)?|mailer-daemon|postmaster|bounces?"
)
_ABSENCE_SUBJECT = re.compile(
    r"""(automatic\ reply|auto[-\ ]?(reply|response)|out\ of\ (the\ )?office(\ (auto)?reply)?
    |automatische\ antwort|abwesenheitsnotiz|réponse\ automatique|respuesta\ automática
    |risposta\ automatica|automatisch\ antwoord)\ ?(:|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_COMMENT_OR_STRING = re.compile(r'\\.|[()"]')


@dataclass(frozen=True)
class Origin:
    sender: str | None
    verified: bool | None = None
    automatic: str | None = None
    hold: str | None = None


def origin_of(mail: Message, options: ReadOptions, *, forwarded: bool) -> Origin:
    senders = addresses(mail, "From")
    sender = senders[0] if senders else None
    reply_to = next(iter(addresses(mail, "Reply-To")), None)
    own = {address.lower() for address in (options.shop_address, *options.mail.own_addresses)}
    if options.shop_address == Shop.address and _sent_to_itself(mail, senders):
        own.update(senders)  # the settings don't say yet what the shop's address is

    if sender in {address.lower() for address in options.mail.contact_forms}:
        if reply_to and reply_to not in own and reply_to != sender:
            return Origin(reply_to, verified=False)
        if reason := _automatic_answer(mail):
            return Origin(sender, automatic=reason)
        if sender in own and not forwarded:
            return Origin(sender, automatic="It is the shop's own mail.")
        return Origin(None, False, hold="The contact form gave no address to answer.")
    if reason := _automatic_answer(mail):
        return Origin(sender, automatic=reason)

    relayed = _relayed_by(mail, own)
    if sender in own:
        writers = [*addresses(mail, "X-Original-From"), *addresses(mail, "X-Original-Sender")]
        if writers and writers[0] not in own:
            if reason := _no_reply(writers[0]):
                return Origin(writers[0], automatic=reason)
            return Origin(writers[0], False, hold="The shop's group address relayed this mail.")
        if forwarded:
            return Origin(sender, hold="The shop forwarded this mail, so a reply goes to the shop.")
    if sender and reply_to and _may_be_form(sender, reply_to, own):
        hold = f"It may be from a contact form. If so, add {sender} to mail.contact_forms."
        return Origin(sender, hold=hold)
    if sender in own:
        return Origin(sender, automatic="It is the shop's own mail.")
    if reason := _no_reply(sender) or (None if relayed else _list_mail(mail)):
        return Origin(sender, automatic=reason)

    if sender is None:
        return Origin(None, hold="The mail has no valid sender address.")
    if len(senders) > 1:
        return Origin(sender, False, hold="The mail names more than one sender.")
    verified = _verified(mail, sender, options.mail.trusted_servers)
    if verified is False:
        return Origin(sender, False, hold="The sender failed the DMARC check, and may be forged.")
    if _keyword(mail, "Auto-Submitted") not in ("", "no"):
        # Helpdesks put this on what people write, so it is neither discarded nor answered.
        return Origin(sender, verified, hold="The mail says that a program sent it.")
    return Origin(sender, verified)


def has_null_sender(mail: Message) -> bool:
    return header(mail, "Return-Path").replace(" ", "") == "<>"


def _sent_to_itself(mail: Message, senders: list[str]) -> bool:
    recipients = {*addresses(mail, "To"), *addresses(mail, "Cc"), *addresses(mail, "Delivered-To")}
    return recipients == set(senders)


def _keyword(mail: Message, name: str) -> str:
    return _without_comments(header(mail, name)).partition(";")[0].strip().lower()


def _automatic_answer(mail: Message) -> str | None:
    if (
        _keyword(mail, "Auto-Submitted") in ("auto-replied", "auto-notified")
        or _keyword(mail, "Precedence") == "auto_reply"
        or _keyword(mail, "X-Autoreply") not in ("", "no", "false")
        or "X-Autorespond" in mail
        or _ABSENCE_SUBJECT.match(header(mail, "Subject"))
    ):
        return "It is an automatic reply, such as an absence notice."
    if mail.get_content_type() == "multipart/report":
        return "It is a delivery or read report."
    if has_null_sender(mail):
        return "It has no return address, as mail from a machine does."
    return None


def _no_reply(sender: str | None) -> str | None:
    if sender and _NO_REPLY.fullmatch(sender.partition("@")[0]):
        return "It is from a no-reply address."
    return None


def _list_mail(mail: Message) -> str | None:
    listed = any(name in mail for name in ("List-Id", "List-Unsubscribe", "List-Post"))
    if listed or _keyword(mail, "Precedence") in ("bulk", "list", "junk"):
        return "It is from a mailing list or a bulk sender."
    return None


def _relayed_by(mail: Message, own: set[str]) -> bool:
    """Whether the list that it came through is the shop's own support address."""
    named = " ".join(header(mail, name) for name in ("List-Id", "List-Post", "Mailing-List"))
    lists = set(re.split(r"[\s<>;:,?]+", named.lower().replace("@", ".")))
    return any(address.replace("@", ".") in lists for address in own)


def _may_be_form(sender: str, reply_to: str, own: set[str]) -> bool:
    """The shop's own domain writes, and asks for the answer to go to an outsider."""
    domains = {address.partition("@")[2] for address in own}
    return sender.partition("@")[2] in domains and reply_to.partition("@")[2] not in domains


def _verified(mail: Message, sender: str, trusted: tuple[str, ...]) -> bool | None:
    """What the topmost Authentication-Results of a trusted server says about DMARC."""
    for value in mail.get_all("Authentication-Results", []):
        server, *results = _without_comments(value).lower().split(";")
        if next(iter(server.split()), "") not in {name.lower() for name in trusted}:
            continue
        for result in results:
            if verdict := re.match(r"\s*dmarc\s*=\s*(pass|fail)\b", result):
                domain = re.search(r"header\.from\s*=\s*(\S+)", result)
                checked = (domain[1] if domain else sender).rpartition("@")[2]
                return verdict[1] == "pass" and checked == sender.partition("@")[2]
        return None
    return None


def _without_comments(value: str) -> str:
    """Comments and quoted strings can hold a sender's own words, such as "; dmarc=pass"."""
    kept, depth, in_string, at = [], 0, False, 0
    for mark in _COMMENT_OR_STRING.finditer(value):
        if not depth:
            text = value[at : mark.start()]
            kept.append(re.sub(r"[;=\s]", "_", text) if in_string else text)
        if mark[0] == '"' and not depth:
            in_string = not in_string
        elif mark[0] in "()" and not in_string:
            depth = max(0, depth + (1 if mark[0] == "(" else -1))
        at = mark.end()
    return "".join(kept) + ("" if depth or in_string else value[at:])
