"""The real models, loaded once in a process and not for every command that a test runs."""

from functools import cache, lru_cache

from triage.understand import article_models, built_in, hub, sentence_encoder
from triage.understand.cache import checksum
from triage.understand.hub import Hub
from triage.understand.networks import FineTuned
from triage.understand.sentence_encoder import load_encoder
from triage.understand.transformer import Transformer

_HUB = Hub(lambda notice: None)  # a notice of a download would land in some command's JSON


def _remembering(model):
    """The same tokens always give the same states, and the tests repeat a few texts."""
    run = lru_cache(2000)(model.run)
    model.run = lambda ids, second_from=None: run(tuple(ids), second_from).copy()
    return model


@cache
def encoder(name):
    return load_encoder(name, _HUB)


@cache
def network(kind):
    loaded = FineTuned(_HUB, kind)
    _remembering(loaded._transformer)
    return loaded


@cache
def transformer(pretrained):
    return _remembering(Transformer(_HUB, pretrained))


@cache
def _checksum(file, changed_at):
    return checksum(file)


def share(patch=setattr):
    patch(hub, "checksum", lambda file: _checksum(file, file.stat().st_ctime_ns))
    patch(sentence_encoder, "load_encoder", lambda name, _: encoder(name))
    patch(built_in, "FineTuned", lambda _, kind: network(kind))
    patch(article_models, "Transformer", lambda _, pretrained: transformer(pretrained))
