"""Hashed n-grams of a text. Stored models rely on them never changing."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

_INVISIBLE = re.compile("[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe0f\ufeff]")
_QUOTES = str.maketrans("‘’`“”", "'''\"\"")
_LINK = re.compile(r"\b(?:https?://|www\.)\S*[^\s.,;:!?)]", re.IGNORECASE)
_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
# A short prefix belongs to an id ("ORD-4471"); a word typed against one ("refund4471") does not.
_NUMBER = re.compile(
    r"(?:# ?)?\b(?!2fa\b)(?:[a-z]{1,4}[-_]?(?=\d)|(?=\d))\d(?:[-,./:_]?[a-z]{0,3}\d)*[a-z]{0,2}\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"[^\W\d_]+|\d+|[?$€£]")
# The encoder knows these only as scraps of other words.
_SHORTHAND = {
    "u": "you", "ya": "you", "ur": "your", "pls": "please", "plz": "please", "thx": "thanks",
    "pw": "password", "pwd": "password", "passwd": "password", "acc": "account",
    "acct": "account", "amt": "amount", "pkg": "package", "addr": "address", "wanna": "want to",
    "gonna": "going to", "abt": "about", "rcvd": "received", "recvd": "received",
}  # fmt: skip
_SHORT_WORD = re.compile(rf"(?<![\w.'-])(?:{'|'.join(_SHORTHAND)})(?![\w'-]|\.\w)", re.I | re.A)
_NEGATION = frozenset({
    "no", "not", "never", "nothing", "without", "dont", "doesnt", "didnt", "wont", "cant", "cannot",
    "isnt", "wasnt", "havent", "hasnt", "arent", "couldnt", "wouldnt",
})  # fmt: skip
_NEGATION_ENDS = frozenset(["but", "just", "only", "so", "and", "please", "because", "?"])
_NEGATION_REACH = 5

Hashes = NDArray[np.uint32]


def plain(text: str) -> str:
    """With every id, number, link and address made alike. Most texts come back unchanged."""
    if not text.isascii():
        text = _INVISIBLE.sub("", unicodedata.normalize("NFKC", text)).translate(_QUOTES)
    text = _ADDRESS.sub("name@mail.com", _LINK.sub("link", text))
    text = _SHORT_WORD.sub(lambda short: _SHORTHAND[short[0].lower()], text)
    return " ".join(_NUMBER.sub("123", text).split())


def words(text: str) -> list[str]:
    return _WORD.findall(text.lower().replace("'", ""))


def ngrams(text: str) -> tuple[Hashes, Hashes]:
    """Hashes of the word n-grams and of the character n-grams, each without repeats."""
    tokens = words(text)
    terms = [*tokens, *(f"{a} {b}" for a, b in pairwise(["^", *tokens])), *_negated(text)]
    of_words = {crc32(term.encode()) | 1 for term in terms}
    of_letters = set[int]().union(*(_letter_ngrams(token[:30]) for token in tokens))
    return np.array(sorted(of_words), np.uint32), np.array(sorted(of_letters), np.uint32)


def _negated(text: str) -> list[str]:
    """Marks the words after a "not", to which sentence encoders are nearly blind."""
    marked = []
    for phrase in re.split(r"[,.;:!]", text):
        reach = 0
        for token in words(phrase):
            if token in _NEGATION_ENDS:
                reach = 0
            if reach > 0:
                marked.append(f"!{token}")
            reach = _NEGATION_REACH if token in _NEGATION else reach - 1
    return marked


@lru_cache(4096)
def _letter_ngrams(word: str) -> tuple[int, ...]:
    # Even hashes, where those of words are odd, so that the two kinds never collide.
    padded = f" {word} "
    return tuple(
        crc32(padded[start : start + size].encode()) & ~1
        for size in (2, 3, 4, 5)
        for start in range(len(padded) - size + 1)
    )
