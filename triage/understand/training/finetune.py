"""Fine-tunes an encoder on whole mails."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from triage.understand.hub import TOKENIZER, WEIGHTS
from triage.understand.layout import tokenise
from triage.understand.outputs import KINDS, LABELS, PERSON, TAGS
from triage.understand.training.augment import Augmenter
from triage.understand.training.corpus import Mail, Marked
from triage.understand.training.network import Network
from triage.understand.training.targets import targets
from triage.understand.transformer import Floats, Tokens

_BATCH_TOKENS = 900
_BATCH_MAILS = 36  # else one-line messages share a few large batches, and are hardly learnt
_LONGEST = 400
_ADAPTER_RATE, _HEAD_RATE = 1.5e-3, 6e-3
_TAG_WEIGHT = 0.25
_LABEL_WEIGHTS = torch.tensor([3.0 if label == PERSON else 1.0 for label in LABELS])
_MAIL_WEIGHTS = _LABEL_WEIGHTS * torch.tensor([0.7 * (label not in KINDS) for label in LABELS])


@dataclass(frozen=True)
class Recipe:
    rank: int
    epochs: int
    english_only: bool
    other_share: float  # of the mail in languages that are not its own, drawn anew each epoch


@dataclass(frozen=True)
class _Example:
    ids: list[int]
    pooling: Floats  # sentences by tokens: each row averages one sentence
    labels: Floats
    tags: Floats


def finetune(
    folder: Path, mails: Sequence[Mail], recipe: Recipe, progress: Callable[[str], None]
) -> dict[str, NDArray[Any]]:
    random = Random(0)
    torch.manual_seed(0)
    network, tokens = Network(folder / WEIGHTS, recipe.rank), Tokens(folder / TOKENIZER)
    augmenter = Augmenter(mails, random, english_only=recipe.english_only)
    epochs = []
    for _ in range(recipe.epochs):
        drawn = [
            augmenter.vary(mail)
            for mail in mails
            if (mail.language == "en") == recipe.english_only
            or random.random() < recipe.other_share
        ]
        epochs.append([*_batches([_example(mail, tokens) for mail in drawn], random)])
    adapter = [*network.down, *network.up]
    heads = [*network.labels.parameters(), *network.tags.parameters()]
    optimiser = torch.optim.AdamW([{"params": adapter}, {"params": heads}], fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [_ADAPTER_RATE, _HEAD_RATE],
        total_steps=sum(map(len, epochs)),
        pct_start=0.1,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for number, batches in enumerate(epochs, 1):
        total = 0.0
        for batch in batches:
            loss = _loss(network, batch)
            torch.autograd.backward(loss)
            torch.nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            total += loss.item()
        progress(f"Epoch {number} of {len(epochs)}: loss {total / len(batches):.3f}")
    return network.arrays()


def _example(sentences: list[Marked], tokens: Tokens) -> _Example:
    ids, ranges = tokenise(sentences, tokens)
    pooling = np.zeros((len(sentences), len(ids) + 2), np.float32)
    tags = np.full((len(ids) + 2, len(TAGS)), np.nan, np.float32)
    for row, sentence, words in zip(pooling, sentences, ranges, strict=True):
        first, last = words[0][0], words[-1][1]
        row[first + 1 : last + 1] = 1 / (last - first)
        for tag, (start, end) in zip(sentence.tags or (), words, strict=False):
            tags[start + 1 : end + 1] = [tag == name for name in TAGS]
    return _Example([tokens.first, *ids, tokens.last], pooling, targets(sentences), tags)


def _batches(examples: list[_Example], random: Random) -> Iterator[list[_Example]]:
    """Mails of like length go together, so that little is padding."""
    batches: list[list[_Example]] = [[]]
    for example in sorted(examples, key=lambda one: len(one.ids) * random.uniform(0.93, 1.07)):
        if len(example.ids) > _LONGEST:
            continue
        if len(batches[-1]) >= min(_BATCH_TOKENS / len(example.ids), _BATCH_MAILS):
            batches.append([])
        batches[-1].append(example)
    random.shuffle(batches)
    yield from batches


def _loss(network: Network, batch: list[_Example]) -> Tensor:
    # Few distinct shapes, since the matrix kernels are compiled for each.
    width = -(-max(len(one.ids) for one in batch) // 4) * 4
    ids = torch.tensor([one.ids + [0] * (width - len(one.ids)) for one in batch])
    mask = torch.arange(width) < torch.tensor([len(one.ids) for one in batch])[:, None]
    states = network(ids, mask)
    pooling = _padded([one.pooling for one in batch], 0, width)
    labels = _padded([one.labels for one in batch], np.nan, len(LABELS))
    tags = _padded([one.tags for one in batch], np.nan, len(TAGS))
    logits = network.labels(pooling @ states)
    # A mail is as risky as its riskiest sentence, and that is what the reader acts on.
    highest = logits.masked_fill(pooling.sum(-1, keepdim=True) == 0, -30).amax(1)
    is_unknown = (labels.isnan() & (pooling.sum(-1, keepdim=True) > 0)).any(1)
    of_mail = torch.where((labels == 1).any(1), 1.0, torch.where(is_unknown, torch.nan, 0.0))
    loss = (_cross_entropy(logits, labels) * _LABEL_WEIGHTS).sum()
    loss += (_cross_entropy(highest, of_mail) * _MAIL_WEIGHTS).sum()
    loss += _cross_entropy(network.tags(states[:, : tags.shape[1]]), tags).sum() * _TAG_WEIGHT
    return loss / len(batch) ** 0.5 / 4


def _cross_entropy(logits: Tensor, wanted: Tensor) -> Tensor:
    losses = functional.binary_cross_entropy_with_logits(
        logits, wanted.nan_to_num(), reduction="none"
    )
    return losses * ~wanted.isnan()


def _padded(arrays: list[Floats], filler: float, columns: int) -> Tensor:
    padded = np.full((len(arrays), max(map(len, arrays)), columns), filler, np.float32)
    for target, array in zip(padded, arrays, strict=True):
        target[: len(array), : array.shape[1]] = array
    return torch.from_numpy(padded)
