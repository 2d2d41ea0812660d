"""Leaves out what comes with every mail of a sender: a banner, a signature, a legal footer.

Only what has that shape goes, line by line, so a P.S. or a new address under the name stays.
"""

import re

from triage.intake import cues

DEVICE = re.compile(
    r"""sent\ (from|with)\ (my\ \w+(\ \w+){0,2}|(mail|outlook|yahoo\ mail)\ for\ \w+
    |proton.{0,20})\.?
    |get\ outlook\ for\ \w+(\ ?<\S+>)?\.?|von\ meinem\ \w+\ gesendet|envoyé\ de(puis)?\ mon\ \w+
    |enviado\ (desde\ mi|do\ meu)\ \w+|inviato\ da(l\ mio)?\ \w+|verstuurd\ vanaf\ mijn\ \w+|--""",
    re.IGNORECASE | re.VERBOSE,
)
_CLOSING = re.compile(
    r"""--|[-_=*]{3,}|((with\ )?(kind|best|warm|many|kindest)\ )?(regards|wishes|thanks)
    |thank\ you|best
    |cheers|(yours\ )?(sincerely|faithfully)|yours(\ truly)?|all\ the\ best|br|mfg|lg|vg|danke
    |(\w+\ ){0,2}gr(ü|ue)(ß|ss)en?|gru(ß|ss)|(bien\ )?cordialement|merci|(\w+\ )?salut(ations|i)
    |(un\ )?saludos?(\ cordiales)?|atentamente|gracias|grazie|atenciosamente
    |(\w+\ ){0,3}cumprimentos
    |obrigad[oa]|(\w+\ ){0,2}groet(en|jes)?|mvg""",
    re.IGNORECASE | re.VERBOSE,
)
_CONTACT = re.compile(
    r"""\w@\w|https?://|www\.|\+\d[\d\ ().-]{7}
    |\b(tel\w{0,6}|tél\w{0,6}|phone|mob\w{0,4}|cell|fax|direct|office
    |[tmpf])\b\W{0,3}\d[\d\ ().-]{6}""",
    re.IGNORECASE | re.VERBOSE,
)
_POSTSCRIPT = re.compile(r"\W*(p\.? ?[sd]|n\.? ?b)\b", re.IGNORECASE)
_WANT = cues.pattern(
    r"urgent|asap|help\b|where|when|why|return\b|stop\b|size\b|late\b|not\b|no\b(?!\.)|want|need"
)
_TITLE = re.compile(
    r"\b(manager|officer|director|analyst|specialist|department|team|ltd|llc|llp|inc|gmbh)\b",
    re.IGNORECASE,
)
_OUTSIDE = cues.pattern(r"extern|outside|au(ß|ss)erhalb|extérieur|fuera\ de|estern|fora\ d|buiten")
_CAUTION = cues.pattern(
    r"""links?\b|click|attachment|phishing|anh[aä]ng|klick|liens?\b|clique|enlaces|adjuntos|allegati
    |anexos|bijlage|(originat|came|sent)\w*\ from\ outside|(email|e-mail|sender|message)\W*$"""
)
_MAIL = cues.pattern(
    r"e-?mail|mail|mess|mensa|sender|absender|nachricht|bericht|corre[oi]|courriel|communication"
    r"|transmission|expéditeur|afzender"
)
_NOTICE = cues.pattern(
    r"""(you\ don.t|some\ people\ who\ .{0,40})\ often\ get\ e-?mail\ from
    |sie\ erhalten\ nicht\ (oft|häufig)
    |\W*(external|extern[eao]?)\W*$|(please\ )?consider\ the\ environment|virus-free\b
    |(this\ e-?mail\ has\ been\ )(checked|scanned)\ (for|by)"""
)
# A footer has several of these ideas; a customer's sentence hardly has two.
_LEGAL = tuple(
    map(
        cues.pattern,
        (
            r"""confiden[tcz]|vertraulich|riservat|vertrouwelijk|fortrolig|konfidenti
            |poufn|конфиденц""",
            r"privileg|privilégi|rechtlich\ geschützt|secret\ professionnel|proprietary",
            r"""intended\ (\w+\ )?(recipient|for)|addressee|adressat|empfänger
            |destinat[aá]|geadresseerde""",
            r"in\ error|by\ mistake|irrtüm|par\ erreur|por\ (error|engano)|per\ errore|per\ abuis",
            r"""prohibit|unauthori[sz]ed|unlawful|unbefugt|nicht\ gestattet|interdit
            |vietat|proibid|verboden""",
            r"liabilit|haftung|responsabili|aansprakelijk",
            r"virus|viren|malware",
            r"""(notify|tell|inform|contact)\ the\ sender|den\ absender|l.expéditeur
            |remitente|mittente""",
        ),
    )
)
_COMPANY = cues.pattern(
    r"""registered\ (in\ \w+|office)|company\ (no|number|reg)|vat\ (no|number|reg)|amtsgericht
    |handelsregister|registergericht|geschäftsführ|sitz\ der\ ges|ust-?id|siret|p\.\ ?iva|kvk"""
)
_SIGNATURE_LINES = 20
_LONGEST = 3000


def without_boilerplate(text: str) -> str:
    paragraphs = text.split("\n\n")
    kept = [_without_banner(paragraph) for paragraph in paragraphs[:2]] + paragraphs[2:]
    first = next((at for at, paragraph in enumerate(kept) if paragraph), 0)
    for at in range(max(first, len(kept) - _SIGNATURE_LINES), len(kept)):
        kept[at] = _without_footer(kept[at], is_first=at == first)
    lines = "\n\n".join(filter(None, kept)).split("\n")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(_without_signature(lines))).strip()


def _is_customers(text: str) -> bool:
    return bool("?" in text or cues.SELF.search(text) or cues.ORDER_NUMBER.search(text))


def _is_banner(text: str) -> bool:
    if len(text) > 500 or cues.TROUBLE.search(text) or _is_customers(text):
        return False
    warns = _OUTSIDE.search(text) and _CAUTION.search(text) and _MAIL.search(text)
    return bool(warns or _NOTICE.match(text.lstrip("[*( ")))


def _without_banner(paragraph: str) -> str:
    """A banner may have the customer's first line right under it."""
    lines = paragraph.split("\n")
    for end in range(min(len(lines), 4), 0, -1):
        last = lines[end - 1]
        belongs = end == 1 or _CAUTION.search(last) or _MAIL.search(last) or last[:1].islower()
        if belongs and _is_banner(" ".join(lines[:end])):
            return "\n".join(lines[end:])
    return paragraph


def _without_footer(paragraph: str, *, is_first: bool) -> str:
    """A footer is a paragraph's end: it may hang right under a name."""
    if len(paragraph) > _LONGEST:
        return paragraph
    lines = paragraph.split("\n")
    for at in range(is_first, min(len(lines), _SIGNATURE_LINES)):
        line, rest = lines[at], " ".join(lines[at:])
        opens = _MAIL.search(line) or _LEGAL[0].search(line) or _COMPANY.search(line)
        if not (opens or _NOTICE.match(line)) or _POSTSCRIPT.match(line):
            continue
        if _is_customers(rest) or cues.needs_person(rest):
            continue
        ideas = sum(bool(idea.search(rest)) for idea in _LEGAL)
        is_legal = ideas > 2 or (ideas == 2 and _MAIL.search(rest) and _LEGAL[0].search(rest))
        asks = cues.TROUBLE.search(rest) or cues.PLEASE.search(rest)
        is_imprint = len(_COMPANY.findall(rest)) > 1 and _COMPANY.search(line) and not asks
        if is_legal or _is_banner(rest) or is_imprint:
            return "\n".join(lines[:at])
    return paragraph


def _without_signature(lines: list[str]) -> list[str]:
    """The closing and the name stay, and so does any line that is more than a calling card."""
    tail = range(max(1, len(lines) - _SIGNATURE_LINES), len(lines))
    start = next((at for at in tail if _starts_signature(lines, at)), None)
    if start is None:
        return lines
    above = "\n".join(lines[:start])
    if (
        cues.ADDRESS.search("\n".join(lines))
        or cues.BELOW.search(above)
        or above.strip()[-1:] == ":"
    ):
        return lines  # the details under the name may be what the mail is about
    named = next((at for at in range(start, len(lines)) if _is_name(lines[at])), len(lines))
    end = next((at for at in range(named, len(lines)) if _POSTSCRIPT.match(lines[at])), len(lines))
    card = [line for line in lines[named + 1 : end] if not _is_card_line(line)]
    return [*lines[: named + 1], *card, *lines[end:]]


def _starts_signature(lines: list[str], at: int) -> bool:
    line = lines[at].strip()
    following = [it for it in lines[at + 1 : at + 7] if it.strip()]
    if _CLOSING.fullmatch(line.rstrip(",.!")):
        return bool(following) and _is_name(following[0])
    if lines[at - 1] or not following:
        return False
    # In any language: a few words and a comma, or just a name, with contact details under it.
    is_closing = line.endswith(",") and len(line.split()) < 5 and _is_name(following[0])
    return (is_closing or _is_name(line)) and any(map(_CONTACT.search, following))


def _is_name(line: str) -> bool:
    words = line.split()
    is_capitalised = 0 < len(words) < 6 and words[0][0].isupper() and words[-1][0].isupper()
    is_closing = _CLOSING.fullmatch(line.strip().rstrip(",.!")) or line.rstrip().endswith(",")
    return is_capitalised and not is_closing and not re.search(r"[\d?!:]", line)


def _is_card_line(line: str) -> bool:
    """A job title, a firm, a postal address or a way to reach the writer."""
    if len(line) > 200 or "?" in line or "!" in line or cues.ORDER_NUMBER.search(line):
        return False
    if DEVICE.fullmatch(line):
        return True
    prose = re.sub(r"\S*(@|://|www\.)\S*", " ", line)
    asks = (cues.SELF, cues.PLEASE, _WANT, *(() if _TITLE.search(line) else (cues.TROUBLE,)))
    if any(cue.search(prose) for cue in asks):
        return False
    words = re.findall(r"[^\W\d_]+", prose)
    plain = sum(len(word) > 3 and not word[0].isupper() for word in words)
    if _CONTACT.search(line) or _COMPANY.search(line):
        return plain < 3
    return len(words) > 1 and not plain and words[0][0].isupper() and words[-1][0].isupper()
