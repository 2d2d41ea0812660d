"""Puts a reader together from a home's settings and its trained model."""

from collections.abc import Callable

from triage.domain.ports import Encoder
from triage.settings import Classifier
from triage.understand.built_in import BuiltIn
from triage.understand.reader import MAX_RISK, MIN_CONFIDENCE, Reader
from triage.understand.shop import lessons


def load_reader(
    settings: Classifier,
    built_in: BuiltIn,
    trained: bytes | None,
    encoder: Callable[[], Encoder | None],
    notify: Callable[[str], None],
) -> Reader:
    own, hold = None, None
    try:
        own = _lessons(settings, trained, encoder) if trained else None
    except lessons.UnreadableModel as cause:
        # The built-in reader alone would pass what the shop has trained to wait.
        hold = f"The trained model can't be used: {cause}."
        notify(f"{hold} Every ticket waits until that is put right, or you train again.")
    least = max(MIN_CONFIDENCE, own.model.min_confidence if own else 0)
    return Reader(
        built_in,
        least if settings.min_confidence is None else settings.min_confidence,
        MAX_RISK if settings.max_risk is None else settings.max_risk,
        own,
        hold,
    )


def _lessons(
    settings: Classifier, stored: bytes, load_encoder: Callable[[], Encoder | None]
) -> lessons.Lessons:
    model = lessons.from_bytes(stored)
    encoder = load_encoder() if model.encoder else None
    if model.encoder != (encoder.name if encoder else None):
        raise lessons.UnreadableModel(f"it needs the sentence encoder {model.encoder}")
    routine = lessons.routine_labels(settings.routine_intents)
    return lessons.Lessons(lessons.trained_name(stored), model, encoder, routine)
