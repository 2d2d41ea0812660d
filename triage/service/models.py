"""Fetches a home's models ahead of need, and checks them."""

from contextlib import suppress
from pathlib import Path

from triage.app import App
from triage.errors import ServiceError
from triage.knowledge.library import wants_reranker
from triage.understand import sentence_encoder
from triage.understand.article_models import RERANKER
from triage.understand.cache import cache_folder, damaged_files
from triage.understand.hub import ENGLISH, MULTILINGUAL, Pretrained
from triage.understand.networks import FineTuned


def _needed(app: App) -> list[Pretrained]:
    settings = app.settings.classifier
    if settings.model.lower() == "none":
        return []
    is_default = settings.model == sentence_encoder.DEFAULT.repository
    return [
        ENGLISH,
        *([sentence_encoder.DEFAULT] if is_default else []),
        *([MULTILINGUAL] if set(settings.languages) != {"en"} else []),
        *([RERANKER] if reranks(app) else []),
    ]


def reranks(app: App) -> bool:
    """Whether the shop's own articles call for the cross-encoder."""
    articles = len(app.store.shop.articles())
    has_encoder = app.settings.classifier.model.lower() != "none"
    return has_encoder and articles > 0 and wants_reranker(app.settings.articles, articles)


def download_models(app: App) -> Path:
    for file in damaged_files():
        file.unlink()
    for model in _needed(app):
        with suppress(ServiceError):  # a damaged download is dropped, and so fetched below
            app.hub.verify(model, model.cached)
        try:
            app.hub.verify(model, app.hub.fetch(model, insist=True))
        except ServiceError as error:
            raise ServiceError(f"{model.repository} can't be had: {error}.") from None
    if MULTILINGUAL in _needed(app):
        FineTuned(app.hub, "multilingual")
    check_models(app)
    return cache_folder()


def check_models(app: App) -> str:
    """The reader's name. Raises if a model is damaged or missing."""
    damaged = damaged_files()
    for model in _needed(app):
        damaged += model.damaged(folder) if (folder := app.hub.local(model)) else []
    if damaged:
        raise ServiceError(f"{damaged[0]} is damaged. `triage download` mends it.")
    if _needed(app) and (app.built_in.english.name.startswith("words") or app.encoder is None):
        raise ServiceError(
            "An encoder can't be had, so words alone are read. Go online and run "
            "`triage download`, or set classifier.models_folder."
        )
    if app.reader.hold:
        raise ServiceError(f"{app.reader.hold} Train again, or run `triage train --reset`.")
    is_ready = MULTILINGUAL not in _needed(app) or app.hub.local(MULTILINGUAL)
    later = "" if is_ready else ". Other languages need 480 MB more; `triage download` gets it now."
    return app.reader.name + later
