"""The sentence encoder that `classifier.model` names, for articles and for a shop's training."""

import hashlib
import json
import os
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from triage.domain.ports import Encoder
from triage.errors import ServiceError
from triage.text import one_line, storable
from triage.understand.hub import TOKENIZER, Hub, Pretrained
from triage.understand.transformer import open_session

# 8-bit weights first: a quarter of the size and of the time, for much the same vectors.
_WEIGHTS = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_POOLING = "1_Pooling/config.json"
_WINDOW = "sentence_bert_config.json"
DEFAULT = Pretrained(
    "Xenova/all-MiniLM-L6-v2",
    "751bff37182d3f1213fa05d7196b954e230abad9",
    {
        _WEIGHTS[0]: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
        TOKENIZER: "da0e79933b9ed51798a3ae27893d3c5fa4a201126cef75586296df9b4d2c62a0",
    },
)

_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_MANY_TEXTS = 64
_LONGEST_WINDOW = 256  # attention costs the square of it


def load_encoder(model: str, hub: Hub) -> Encoder | None:
    """`model` is a Hugging Face name, a folder, or "none". Says why if it can't be had."""
    if model.lower() == "none":
        return None
    try:
        folder = Path(model).expanduser()
        if folder.is_dir():
            return _open(folder, None)
        if not _HUB_NAME.fullmatch(model):
            raise ServiceError("there is no such folder; check classifier.model")
        files = dict.fromkeys([*_WEIGHTS, TOKENIZER, _POOLING, _WINDOW])
        source = DEFAULT if model == DEFAULT.repository else Pretrained(model, "main", files)
        try:
            hub.verify(source, source.cached)
        except ServiceError as damage:
            hub.notify(f"In the cache, {damage}. It is fetched again.")
        return _open(hub.fetch(source), model)
    except (ServiceError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        hub.notify(
            f"The sentence encoder {one_line(model)} can't be used: {cause}. "
            "Going on with words alone, so more tickets will wait."
        )
        return None


def _open(folder: Path, name: str | None) -> Encoder:
    weights = next((folder / file for file in _WEIGHTS if (folder / file).is_file()), None)
    if weights is None or not (folder / TOKENIZER).is_file():
        raise ServiceError(f"its folder needs {_WEIGHTS[-1]} and {TOKENIZER}")
    try:
        return OnnxEncoder(folder, weights, name or f"folder-{_fingerprint(weights)}")
    except Exception as error:  # neither library's errors have a narrower base
        raise ServiceError(f"its files can't be read ({one_line(str(error), 80)})") from error


def _fingerprint(weights: Path) -> str:
    """Tells models apart wherever their folders are, without reading all of one."""
    size = weights.stat().st_size
    digest = hashlib.sha256(str(size).encode())
    with weights.open("rb") as file:
        for part in range(64):
            file.seek(size * part // 64)
            digest.update(file.read(4096))
    return digest.hexdigest()[:12]


def _config(file: Path) -> dict[str, Any]:
    return dict(json.loads(file.read_bytes())) if file.is_file() else {}


class OnnxEncoder:
    """Runs each text by itself on one thread, so its neighbours can't change a bit of it."""

    def __init__(self, folder: Path, weights: Path, name: str) -> None:
        from tokenizers import Tokenizer

        self.name = name
        self._session = open_session(str(weights))
        self._inputs = {
            node.name: np.int32 if "int32" in node.type else np.int64
            for node in self._session.get_inputs()
        }
        outputs = [node.name for node in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
        self._pooling = _config(folder / _POOLING)
        window = _config(folder / _WINDOW).get("max_seq_length") or _LONGEST_WINDOW
        self._window = min(int(window), _LONGEST_WINDOW)
        tokenizer = Tokenizer.from_file(folder / TOKENIZER)
        tokenizer.padding = tokenizer.truncation = None
        self._tokenizer = tokenizer.compile()
        self._remembered = lru_cache(512)(self._vector)
        self._width = len(self._vector("hello"))

    def encode(self, texts: Sequence[str]) -> NDArray[np.float32]:
        if len(texts) >= _MANY_TEXTS:
            pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
            try:
                vectors = list(pool.map(self._vector, texts))
            finally:
                pool.shutdown(cancel_futures=True)
        else:
            vectors = [self._remembered(text) for text in texts]
        return np.array(vectors, dtype=np.float32).reshape(len(texts), self._width)

    def knows(self, word: str) -> bool:
        return len(self._tokenizer.encode(word, add_special_tokens=False).ids) == 1

    def _vector(self, text: str) -> NDArray[np.float32]:
        total = self._sum(storable(text))
        return (total / max(float(np.linalg.norm(total)), 1e-12)).astype(np.float32)

    def _sum(self, text: str) -> NDArray[np.float32]:
        """Text beyond the window is halved until it fits, and each part weighs by its length."""
        ids = self._tokenizer.encode(text, encode_special_tokens=True).ids
        if len(ids) > self._window and len(text) > 1:
            middle = len(text) // 2
            space = text.rfind(" ", middle // 2 + 1, middle + 1)
            cut = space if space > 0 else middle
            return self._sum(text[:cut]) + self._sum(text[cut:])
        ids = ids or [0]
        values = {
            "input_ids": ids,
            "attention_mask": [1] * len(ids),
            "token_type_ids": [0] * len(ids),
            "position_ids": list(range(len(ids))),
        }
        feed = {name: np.array([values[name]], kind) for name, kind in self._inputs.items()}
        return self._pool(self._session.run([self._output], feed)[0][0]) * np.float32(len(ids))

    def _pool(self, tokens: NDArray[np.float32]) -> NDArray[np.float32]:
        if tokens.ndim == 1:
            return tokens

        def chosen(mode: str, flag: str) -> bool:
            return bool(self._pooling.get(flag)) or self._pooling.get("pooling_mode") == mode

        if chosen("cls", "pooling_mode_cls_token"):
            pooled = tokens[0]
        elif chosen("lasttoken", "pooling_mode_lasttoken"):
            pooled = tokens[-1]
        elif chosen("max", "pooling_mode_max_tokens"):
            pooled = tokens.max(axis=0)
        else:
            pooled = tokens.mean(axis=0)
        return np.asarray(pooled, np.float32)
