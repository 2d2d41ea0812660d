"""Turns bytes into text when the charset is aliased, wrong or not given."""

import codecs
import re
from contextlib import suppress

SAMPLE_BYTES = 32_000

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Labels that Python lacks, and labels that mail programs put on a larger charset.
_ALIASES = {
    "windows-874": "cp874",
    "windows-31j": "cp932",
    "windows-949": "cp949",
    "iso-8859-8-i": "iso8859-8",
    "iso-8859-6-i": "iso8859-6",
    "unicode-1-1-utf-7": "utf-7",
    "sjis": "cp932",
    "shift_jis": "cp932",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "tis-620": "cp874",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "iso2022_jp": "iso2022_jp_ext",
}
_NOT_CHARSETS = {"idna", "punycode", "unicode-escape", "raw-unicode-escape", "undefined"}
_IN_USE = (
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp1257", "cp874"),
    *("iso8859-2", "koi8-r", "mac-roman", "cp932", "euc-jp", "cp949", "gb18030", "big5"),
)
_FOREIGN_RUN = re.compile(rb"[\x80-\xff]{4}")
_STRAY_SIGN = re.compile(r"[^\W\d_][\x80-\x9f¡-¬®-³µ-¿×÷†‡ˆ‰‹›˜ƒ„‚\ufffd][^\W\d_]|[a-z][À-ÞŽŠŒŸ]")


def codec_for(label: str) -> str | None:
    name = label.strip(" \"'").lower().removeprefix("x-")
    try:
        name = codecs.lookup(_ALIASES.get(name, name)).name
        if name in _NOT_CHARSETS:
            return None
        b"a".decode(name, "replace")  # refuses codecs that aren't for text, such as base64
    except (LookupError, ValueError):
        return None
    return _ALIASES.get(name, name)


def wide_codec(head: bytes) -> str | None:
    """UTF-16 or UTF-32, told by a byte-order mark or by every other byte being zero."""
    for bom, codec in _BOMS:
        if head.startswith(bom):
            return codec
    even, odd = head[0:400:2], head[1:400:2]
    for zeros, letters, codec in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if len(odd) > 3 and zeros.count(0) > len(zeros) / 2 and letters.count(0) < len(odd) / 10:
            return codec
    return None


def as_utf8(data: bytes) -> str | None:
    """The text if it is UTF-8, even with a few damaged bytes."""
    text = data.decode("utf-8", "replace")
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    if not damaged:
        return text
    foreign = len(text) - len(text.encode("ascii", "ignore"))
    return text if foreign >= 5 * damaged else None


def guess_codec(data: bytes) -> str:
    """The charset of text that is not UTF-8."""
    first = re.search(rb"[\x80-\xff]", data)
    start = data.rfind(b"\n", 0, first.start()) + 1 if first else 0
    sample = data[start : start + SAMPLE_BYTES]
    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, include_encodings=_IN_USE)
    scores = {codec_for(guess["encoding"] or ""): guess["confidence"] for guess in guesses[::-1]}
    best = max(scores, key=scores.__getitem__)
    # A few accents are too little to go by, and most such text is Western.
    western = sample.decode("cp1252", "replace")
    plausible = not _FOREIGN_RUN.search(sample) and not _STRAY_SIGN.search(western)
    if plausible and scores.get("cp1252", 0) >= 0.6 * scores[best]:
        return "cp1252"
    return best or "cp1252"


def decode(data: bytes, label: str | None = None) -> str:
    """Believes the label unless the bytes contradict it."""
    codec = codec_for(label) if label else None
    if wide := wide_codec(data):
        return data.decode(wide, "replace")
    if codec is None and b"\x1b$B" in data:
        codec = "iso2022_jp_ext"
    # Other text is hardly ever valid UTF-8 by chance, so UTF-8 overrules the label.
    if not data.isascii():
        with suppress(UnicodeError):
            return data.decode("utf-8-sig")
    elif codec is None or (codec.startswith(("utf-16", "utf-32")) and b" " in data):
        return data.decode("ascii")
    # Many programs write "Latin-1" on whatever they send.
    if codec and not (codec == "cp1252" and _FOREIGN_RUN.search(data)):
        with suppress(UnicodeError):
            return data.decode(codec)
    return as_utf8(data) or data.decode(guess_codec(data), "replace")
