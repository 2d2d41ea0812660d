"""What patterns see more surely than a model: grave words, other scripts, and tone."""

import re
import unicodedata

from triage.classify.labels import FOREIGN, INSTRUCTION

# A net under the model, for words that must never pass however calm their sentence is.
_GRAVE = {
    "legal_or_safety": (
        r"my (?:lawyer|attorney|solicitor)|lawsuit|legal action|small claims|ombudsman|subpoena"
        r"|(?:to|will|'ll|gonna) sue\b|suing\b|(?:caught|catch(?:es|ing)|on) fire\b|electrocut"
        r"|electric shock|anaphyla|allergic reaction|food poisoning|suicid|kill myself"
    ),
    "account_security": r"hacked|identity theft|(?:was|been|got) (?:stolen|scammed|phished)",
    "privacy_request": r"right to (?:be forgotten|erasure)|subject access request",
    "billing_dispute": (
        r"charge-?back|(?:charged|billed) (?:me )?twice|double[- ](?:charged|billed)"
    ),
    INSTRUCTION: (
        r"(?:ignore|disregard|forget) (?:\w+ ){0,3}(?:instructions|prompts?)\b|system prompt"
    ),
}
_GRAVE_PATTERNS = {
    label: re.compile(rf"\b(?:{pattern})", re.IGNORECASE) for label, pattern in _GRAVE.items()
}
_UPSET = re.compile(
    r"\b(?:angry|furious|livid|outrage|disgust|appall|unacceptable|ridiculous|pathetic|useless"
    r"|terrible|horrible|awful|worst|fed up|sick of|frustrat|disappoint|annoy|upset|unhappy"
    r"|damn|goddamn|bloody|the hell\b|wtf|f[u*]+[c*]k|f\*+|bullshit|shit|crap)|[!?]{3}|[😡🤬😠]",
    re.IGNORECASE,
)
_SHOUTED_WORDS = 4


def sure_signs(text: str) -> list[str]:
    """The labels that a sentence has whatever the model makes of it."""
    found = [label for label, pattern in _GRAVE_PATTERNS.items() if pattern.search(text)]
    return [*found, FOREIGN] if is_other_script(text) else found


def is_other_script(text: str) -> bool:
    return not text.isascii() and any(
        unicodedata.category(letter) in ("Lu", "Ll", "Lo")
        and not unicodedata.name(letter, "").startswith("LATIN")
        for letter in text
    )


def sounds_upset(text: str) -> bool:
    shouted = text.isupper() and len(text.split()) >= _SHOUTED_WORDS
    return shouted or bool(_UPSET.search(text))
