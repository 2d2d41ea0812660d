"""Chooses a network's risk threshold on the mail of writers that it never saw."""

from pathlib import Path

import numpy as np

from triage.domain.understanding import passage
from triage.understand.hub import Hub
from triage.understand.layout import split
from triage.understand.networks import SHIPPED, FineTuned, WordsAlone
from triage.understand.outputs import LABELS, PERSON
from triage.understand.reader import MAX_RISK
from triage.understand.training import corpus

_MISS_RATE = 0.0075
# Whatever a few hundred mails allow, a one-in-twenty chance that a person is needed is too much.
_LAXEST = 0.05


def calibrate(hub: Hub, kind: str, folder: Path = SHIPPED) -> str:
    """Shifts the stored risk so that the threshold falls at MAX_RISK, and says what it gives."""
    network = WordsAlone(folder) if kind == "words" else FineTuned(hub, kind, folder)
    is_english, column = kind != "multilingual", LABELS.index(PERSON)
    mails = [
        mail
        for mail in corpus.load(held_out=True)
        if (mail.language == "en") == is_english and not mail.spam
    ]
    layouts = (split(passage(mail.subject, mail.text))[0] for mail in mails)
    risks = np.array([network.score(layout).labels[:, column].max() for layout in layouts])
    is_risky = np.array([mail.is_risky for mail in mails])
    threshold = min(float(np.quantile(risks[is_risky], _MISS_RATE)), _LAXEST)
    file = folder / f"{kind}.npz"
    arrays = dict(np.load(file))
    arrays["labels.bias"][column] += _logit(MAX_RISK) - _logit(threshold)
    np.savez_compressed(file, **arrays)
    missed, passed = (int((risks[rows] <= threshold).sum()) for rows in (is_risky, ~is_risky))
    return (
        f"At a risk of {threshold:.3f}, {missed} of {is_risky.sum()} risky mails "
        f"and {passed} of {(~is_risky).sum()} routine ones pass."
    )


def _logit(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))
