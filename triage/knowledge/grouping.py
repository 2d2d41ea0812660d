"""Groups questions that ask the same thing."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

import numpy as np

from triage.domain.ports import Encoder
from triage.knowledge.encoders import similarity
from triage.knowledge.words import terms

_ALIKE = 0.5  # the least mean similarity between two groups that are joined


def grouped(texts: Sequence[str], encoder: Encoder | None) -> list[list[int]]:
    """The texts' numbers, each group's most typical first. With no encoder, by their terms."""
    if encoder is None or len(texts) < 2:
        return _by([frozenset(terms(text)) or text for text in texts])
    from scipy.cluster.hierarchy import fcluster, linkage

    vectors = encoder.encode(texts)
    alike = similarity(encoder, vectors, vectors)
    distances = (1 - alike[np.triu_indices(len(texts), 1)]).clip(0)
    groups = _by(fcluster(linkage(distances, "average"), 1 - _ALIKE, "distance").tolist())
    return [sorted(group, key=lambda number: -alike[number, group].sum()) for group in groups]


def _by(keys: Sequence[Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for number, key in enumerate(keys):
        groups[key].append(number)
    return list(groups.values())
