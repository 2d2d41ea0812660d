"""What the shipped networks find in a message, and in which language."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from threading import Lock

from triage import languages
from triage.domain.understanding import Ask, Detail, passage
from triage.errors import ServiceError
from triage.understand import asks, language
from triage.understand.asks import SURE, Scored
from triage.understand.hub import Hub
from triage.understand.layout import split
from triage.understand.networks import FineTuned, Network, WordsAlone
from triage.understand.outputs import FOREIGN, SPAM
from triage.understand.reasons import gravity, quoting

LONGEST_TEXT = 100_000  # characters; a few seconds of work
_LEAST_TO_NAME = 0.2  # below it a ticket is "unknown"
_NAME_WORDS = 3
_SHORT_WORDS = 8
_FEWEST_TO_TELL = 3  # words; twice as many if they ask for nothing


@dataclass
class Signals:
    """What the networks found in a message, from which the reader makes an Understanding."""

    model: str
    language: str | None = None
    risky: list[Ask] = field(default_factory=list)
    routine: list[Ask] = field(default_factory=list)
    details: list[Detail] = field(default_factory=list)
    holds: list[str] = field(default_factory=list)  # why it could not be read properly
    spam: float = 0
    anger: float = 0
    urgency: float = 0
    named: tuple[str, float] | None = None  # by the shop's own model

    def naming(self) -> tuple[str, float]:
        """The ticket's intent, and the confidence in it."""
        if self.named:
            return self.named
        gravest = min(self.risky, key=gravity, default=None)
        requests = [ask for ask in self.routine if ask["intent"] != "thanks" or not gravest]
        if gravest and (gravest["confidence"] >= SURE or not requests):
            is_guess = gravest["confidence"] < _LEAST_TO_NAME
            return "unknown" if is_guess else gravest["intent"], gravest["confidence"]
        if requests:
            return requests[0]["intent"], min(ask["confidence"] for ask in requests)
        return "unknown", 0


class BuiltIn:
    def __init__(
        self, english: Network, multilingual: Callable[[], Network], spoken: Sequence[str]
    ) -> None:
        """`multilingual` is called once, when a mail first needs it. It may raise ServiceError."""
        self.english = english
        self._load_multilingual, self._spoken = multilingual, spoken
        self._multilingual: Network | ServiceError | None = None
        self._loading = Lock()

    def find(self, text: str, subject: str, max_risk: float) -> Signals:
        whole = passage(subject, text)
        body_from = len(whole) - len(text)
        found = Signals(self.english.name)
        if len(whole) > LONGEST_TEXT:
            whole = whole[:LONGEST_TEXT]
            found.holds.append(f"The message is over {LONGEST_TEXT:,} characters long.")
        layout, places = split(whole)
        if not layout:
            return found
        scores = self.english.score(layout)
        sentences = asks.scored(whole, body_from, places, scores)
        if network := self._settle_language(sentences, found):
            found.model, scores = network.name, network.score(layout)
            sentences = asks.scored(whole, body_from, places, scores)
        found.risky = [*asks.risky_asks(sentences, found.language or "en", max_risk)]
        found.routine = asks.routine_asks(sentences)
        if found.risky and _hides_little(whole, found):
            laxer = min(2 * max_risk, max(max_risk, SURE))
            found.risky = [*asks.risky_asks(sentences, found.language or "en", laxer)]
        found.details = [*asks.details(whole, places, scores)] if found.risky else []
        found.spam = sum(s.scores[SPAM] * len(s.text) for s in sentences) / _length(sentences)
        found.anger = max(one.scores["complaint"] for one in sentences)
        found.urgency = max(_urgency(one.scores) for one in sentences)
        words = sum(word.strip(".,!?").isalpha() for word in text.split())
        asks_something = any(ask["intent"] != "thanks" for ask in found.risky + found.routine)
        if found.language == "en" and words < _FEWEST_TO_TELL * (1 if asks_something else 2):
            found.language = None
        return found

    def _settle_language(self, sentences: list[Scored], found: Signals) -> Network | None:
        """Notes the language, and returns the network that must read it, unless English does."""
        found.language = "en"
        # The subject is often the shop's own line, so the body decides what to answer in.
        body = [one for one in sentences if not one.is_subject] or sentences
        foreign = [one for one in sentences if _is_foreign(one, is_alone=body == [one])]
        flagged = {one.start for one in foreign}
        if any(one.start not in flagged for one in body):
            foreign = [one for one in foreign if not _is_name(one.text)]
        if not foreign:
            if "en" not in self._spoken:
                found.holds.append("The message is in English, not one of classifier.languages.")
            return None
        english = [s for s in body if s.start not in flagged and len(s.text.split()) > _NAME_WORDS]
        is_mostly = _length([one for one in body if one.start in flagged]) >= _length(english)
        words = " ".join(one.text for one in (sentences if is_mostly else foreign))
        code, probability = language.identify(words, self._spoken)
        if (code == "en" or probability < language.SURE) and (own := language.by_own_words(words)):
            code, probability = own[0], float(len(own) == 1)
        if code == "en" and probability >= language.SURE and not is_mostly:
            return None
        if probability < language.SURE or code == "en":
            found.language = None if is_mostly else "en"
            found.holds.append(quoting("The language can't be told", words))
        elif code not in self._spoken:
            found.language = code if is_mostly else "en"
            found.holds.append(quoting(f"The language ({code}) can't be read", words))
        else:
            found.language = code if is_mostly else "en"
            if mixed := next(filter(_is_mixed, foreign), None):
                found.holds.append(quoting("The message mixes languages", mixed.text))
        if code == "en" or code not in self._spoken:
            return None
        network = self._get_multilingual()
        if isinstance(network, ServiceError):
            found.holds.append(f"The language ({code}) can't be read: {network}.")
            return None
        return network

    def _get_multilingual(self) -> Network | ServiceError:
        with self._loading:
            if self._multilingual is None:
                try:
                    self._multilingual = self._load_multilingual()
                except ServiceError as error:
                    self._multilingual = error
            return self._multilingual


def load_built_in(hub: Hub, spoken: Sequence[str] | None, *, words_alone: bool) -> BuiltIn:
    def multilingual() -> Network:
        if words_alone:
            raise ServiceError('classifier.model is "none"')
        try:
            return FineTuned(hub, "multilingual")
        except ServiceError as error:
            cause = f"the multilingual encoder can't be used, as {error}"
            hub.notify(f"Mail that is not in English waits: {cause}. Try `triage download`.")
            raise ServiceError(cause) from error

    try:
        english: Network = WordsAlone() if words_alone else FineTuned(hub, "english")
    except ServiceError as error:
        hub.notify(
            f"The English encoder can't be used: {error}. "
            "Going on with words alone, so more tickets will wait."
        )
        english = WordsAlone()
    return BuiltIn(english, multilingual, spoken or languages.supported())


def _hides_little(text: str, found: Signals) -> bool:
    """One line has no room for a second request. A question still needs an article to answer it."""
    if {ask["intent"] for ask in found.routine} == {"general_question"}:
        return all((ask["intent"], ask["kind"]) == ("unknown", "other") for ask in found.risky)
    return len(text.split()) <= _SHORT_WORDS


def _urgency(scores: Mapping[str, float]) -> float:
    break_in = scores["account_security"] * scores["account_security.break_in"]
    return max(scores["legal_or_safety"], break_in)


def _is_foreign(sentence: Scored, *, is_alone: bool) -> bool:
    text = sentence.text
    if sentence.scores[FOREIGN] >= SURE or language.is_other_script(text):
        return True
    # One word can be all that a short request has. A "Merci!" below English is no request.
    is_request = is_alone or any(map(str.isdigit, text))
    return is_request and len(text.split()) <= _SHORT_WORDS and language.has_foreign_word(text)


def _is_mixed(sentence: Scored) -> bool:
    """English but for a word or two, which neither network is sure to weigh."""
    return sentence.scores[FOREIGN] < SURE / 2 and len(sentence.text.split()) > 2


def _is_name(text: str) -> bool:
    return text.istitle() and len(text.split()) <= _NAME_WORDS


def _length(sentences: Sequence[Scored]) -> int:
    return sum(len(one.text) for one in sentences)
