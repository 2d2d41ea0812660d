"""The built-in model: trained from the bundled examples at first use, then cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from triage.classify.cache import cache_folder, kept
from triage.classify.labels import built_in_examples
from triage.classify.model import Model
from triage.domain.ports import Encoder

_RECIPE = ("features.py", "fitting.py", "labels.py", "model.py", "solvers.py", "examples/*.txt")


def built_in_key(encoder: Encoder | None) -> str:
    """Changes with anything that would change the model."""
    digest = hashlib.sha256((encoder.name if encoder else "").encode())
    for pattern in _RECIPE:
        for file in sorted(Path(__file__).parent.glob(pattern)):
            digest.update(file.name.encode() + file.read_bytes())
    return digest.hexdigest()[:8]


def load_built_in(encoder: Encoder | None, notify: Callable[[str], None]) -> Model:
    def train() -> bytes:
        notify("Training the built-in classifier. This happens once, and takes half a minute.")
        from triage.classify.fitting import fit

        return fit(built_in_examples(), encoder).model.to_bytes()

    def say_unkept(error: OSError) -> None:
        notify(
            f"The classifier can't be kept in {cache_folder()}: {error.strerror}. "
            "Set TRIAGE_CACHE to a writable folder, or it is trained on every run."
        )

    name = f"classifiers/built-in-{built_in_key(encoder)}.npz"
    return Model.from_bytes(kept(name, train, say_unkept))
