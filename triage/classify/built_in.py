"""The built-in model: trained from the bundled examples at first use, then cached."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from triage.classify.cache import cache_folder, making
from triage.classify.labels import built_in_examples
from triage.classify.model import Model, UnreadableModel
from triage.ports import Encoder

_RECIPE = ("features.py", "fitting.py", "labels.py", "model.py", "solvers.py", "examples/*.txt")


def built_in_key(encoder: Encoder | None) -> str:
    """Changes with anything that would change the model."""
    digest = hashlib.sha256((encoder.name if encoder else "").encode())
    for pattern in _RECIPE:
        for file in sorted(Path(__file__).parent.glob(pattern)):
            digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()[:8]


def load_built_in(encoder: Encoder | None, notify: Callable[[str], None]) -> Model:
    file = cache_folder() / "classifiers" / f"built-in-{built_in_key(encoder)}.npz"
    if model := _cached(file):
        return model
    with ExitStack() as lock:
        with suppress(OSError):  # said below, where the write fails too
            lock.enter_context(making(file))
        if model := _cached(file):
            return model
        notify("Training the built-in classifier. This happens once, and takes half a minute.")
        from triage.classify.fitting import fit

        model = fit(built_in_examples(), encoder).model
        try:
            partial = file.with_suffix(".partial")
            partial.write_bytes(model.to_bytes())
            partial.replace(file)
        except OSError as error:
            notify(
                f"The classifier can't be kept in {file.parent}: {error.strerror}. "
                "Set TRIAGE_CACHE to a writable folder, or it is trained on every run."
            )
        return model


def _cached(file: Path) -> Model | None:
    try:
        return Model.from_bytes(file.read_bytes())
    except (OSError, UnreadableModel):
        return None
