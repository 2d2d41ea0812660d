"""Fetches an encoder from the Hugging Face Hub, once."""

import logging
import shutil
import sys
import time
from collections.abc import Callable
from pathlib import Path
from urllib.parse import quote

from triage.classify.cache import cache_folder, making
from triage.errors import ServiceError
from triage.text import one_line

# 8-bit weights first: a quarter of the size and of the time, for much the same vectors.
WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
TOKENIZER = "tokenizer.json"
POOLING = "1_Pooling/config.json"
WINDOW = "sentence_bert_config.json"

_ANSWER_SECONDS = 5
_RETRY_MINUTES = 10


def cached_folder(model: str) -> Path:
    return cache_folder() / "encoders" / quote(model.replace("/", "--"), safe="")


def download(model: str, notify: Callable[[str], None]) -> Path:
    """The model's folder, which appears whole or not at all. Raises ServiceError or OSError."""
    folder = cached_folder(model)
    if folder.is_dir():
        return folder
    with making(folder):
        if folder.is_dir():
            return folder
        failure = folder.with_name(f"{folder.name}.failed")
        if failure.exists() and 0 <= time.time() - failure.stat().st_mtime < _RETRY_MINUTES * 60:
            raise ServiceError(failure.read_text(encoding="utf-8"))
        partial = folder.with_name(f"{folder.name}.partial")
        try:
            _fetch(model, partial, notify)
        except Exception as error:  # the Hub's client raises from several unrelated families
            cause = f"the download failed ({_cause(error)}), and is tried again"
            cause += f" after {_RETRY_MINUTES} minutes"
            failure.write_text(cause, encoding="utf-8")
            raise ServiceError(cause) from error
        partial.rename(folder)
        failure.unlink(missing_ok=True)
    return folder


def _fetch(model: str, folder: Path, notify: Callable[[str], None]) -> None:
    import huggingface_hub as hub
    from huggingface_hub.errors import HfHubHTTPError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)

    def size(file: str) -> int | None:
        # Asked first because a download retries for minutes where there is no network.
        try:
            url = hub.hf_hub_url(model, file)
            return hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS).size or 0
        except HfHubHTTPError as error:
            if error.response.status_code == 404:
                return None
            raise

    sizes = {file: size(file) for file in (*WEIGHTS, TOKENIZER, POOLING, WINDOW)}
    weights = next((file for file in WEIGHTS if sizes[file] is not None), None)
    if weights is None or sizes[TOKENIZER] is None:
        raise ServiceError(f"the Hub has no {WEIGHTS[1]} and {TOKENIZER} under that name")
    megabytes = (sizes[weights] or 0) / 1e6
    notify(f"Downloading the sentence encoder {model} ({megabytes:.0f} MB). This happens once.")
    if sys.stderr.isatty():
        hub.hf_hub_download(model, weights, local_dir=folder)
    with disable_progress_bars():
        for file in (weights, TOKENIZER, POOLING, WINDOW):
            if sizes[file] is not None and not (folder / file).exists():
                hub.hf_hub_download(model, file, local_dir=folder)
    shutil.rmtree(folder / ".cache", ignore_errors=True)


def _cause(error: Exception) -> str:
    # The client's own words can hold a proxy's address, and run to a paragraph.
    if isinstance(error, ServiceError):
        return str(error)
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the Hub answered {status}"
    if isinstance(error, OSError) and error.strerror:
        return one_line(error.strerror, 80)
    return type(error).__name__
