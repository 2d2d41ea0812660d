"""Signs that a machine wrote a mail."""

import re
from email.message import Message

from triage.intake import cues
from triage.intake.mime import header, keyword

_NO_REPLY = re.compile(
    r"(.*[-_.+])?(no[-_.]?reply|do[-_.]?not[-_.]?reply)([-_.+\d].*)?"
    r"|mailer-daemon|postmaster|bounces?"
)
_ABSENCE_SUBJECT = re.compile(
    r"""(automatic\ reply|auto[-\ ]?(reply|response)|out\ of\ (the\ )?office(\ (auto)?reply)?
    |automatische\ antwort|abwesenheitsnotiz|réponse\ automatique|respuesta\ automática
    |risposta\ automatica|automatisch\ antwoord)\ ?(:|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_THING = "(message|e-?mail|request|[ei]nquiry|ticket|case)"
_RECEIPT = cues.pattern(
    rf"""we(.ve|\ have)?\ (received|got)\ your\ {_THING}
    |(your|a)\ (support\ )?{_THING}\ (\S+\ )?(has\ been|was)\ (received|logged|created|opened)
    |thanks?(\ you)?\ for\ (your\ {_THING}|contacting|reaching\ out|getting\ in\ touch)\b.{{0,60}}
    \bwe(.ve|.ll|\ have|\ will)\ (received|get\ back|respond|reply|be\ in\ touch)
    |this\ is\ an\ automat\w+\ (reply|response|message)
    |ihre\ (nachricht|anfrage)\ .{{0,30}}(erhalten|eingegangen)|bien\ reçu\ votre\ (message|demande)
    |hemos\ recibido\ [st]u\ (mensaje|solicitud|consulta)
    |abbiamo\ ricevuto\ (la|il)\ \w+\ (rich|mess)
    |recebemos\ [ao]?\ ?(sua|seu)\ (mensagem|solicita)
    |(uw|je)\ (bericht|aanvraag)\ .{{0,30}}ontvangen"""
)
_BUT = cues.pattern(r"(but|however|still|aber|mais|pero|però|mas|maar)\b")
_REACTION = re.compile(
    r"""(\[\w+\]|[^\w\s]{1,8})\s+[^\n:]{1,80}?\b(reacted|reagiert|réagi|reaccion\w+|reagito|reagiu
    |gereageerd|reageerde|reagerade|zareagował\w*)\b[^\n]{0,60}(\n\s*<?https://\S+)?
    |\[(like|heart|celebrate|laugh|surprised|sad)\]\s+[^\n]{1,100}:""",
    re.IGNORECASE | re.VERBOSE,
)
_DISLIKE = re.compile("[👎😡😠🤬😢😞😭💔❌]|\\[(sad|angry|dislike)\\]")


def has_null_sender(mail: Message) -> bool:
    return header(mail, "Return-Path").replace(" ", "") == "<>"


def automatic_answer(mail: Message) -> str | None:
    if (
        keyword(mail, "Auto-Submitted") in ("auto-replied", "auto-notified")
        or keyword(mail, "Precedence") == "auto_reply"
        or keyword(mail, "X-Autoreply") not in ("", "no", "false")
        or "X-Autorespond" in mail
        or _ABSENCE_SUBJECT.match(header(mail, "Subject"))
    ):
        return "It is an automatic reply, such as an absence notice."
    if mail.get_content_type() == "multipart/report":
        return "It is a delivery or read report."
    return None


def no_reply(sender: str | None) -> str | None:
    if sender and _NO_REPLY.fullmatch(sender.partition("@")[0]):
        return "It is from a no-reply address."
    return None


def list_mail(mail: Message) -> str | None:
    listed = any(name in mail for name in ("List-Id", "List-Unsubscribe", "List-Post"))
    if listed or keyword(mail, "Precedence") in ("bulk", "list", "junk"):
        return "It is from a mailing list or a bulk sender."
    return None


def is_receipt(text: str) -> bool:
    """Another helpdesk's "we have your message", which asks nothing."""
    text = " ".join(text[:2000].split())
    asks = "?" in text or any(cue.search(text) for cue in (cues.SELF, cues.TROUBLE, _BUT))
    return not asks and bool(_RECEIPT.search(text[:400]))


def has_program_mark(mail: Message) -> bool:
    return "X-Auto-Response-Suppress" in mail or keyword(mail, "Auto-Submitted") not in ("", "no")


def wants_no_answer(mail: Message) -> bool:
    """How Exchange and many helpdesks mark what they send by themselves."""
    return keyword(mail, "X-Auto-Response-Suppress") == "all" and (
        "In-Reply-To" in mail or "References" in mail
    )


def is_reaction(mail: Message, text: str) -> bool:
    """A "like" or an emoji that a mail program sends in place of words."""
    marked = any(
        "email-reaction" in part.get_content_type() or part.get_content_disposition() == "reaction"
        for part in mail.walk()
    )
    is_short = len(text) < 300 and "?" not in text.partition("http")[0]
    return (
        is_short and (marked or bool(_REACTION.fullmatch(text))) and not cues.TROUBLE.search(text)
    )


def is_dislike(reaction: str) -> bool:
    return bool(_DISLIKE.search(reaction))
