"""Runs a MiniLM checkpoint on ONNX Runtime, without PyTorch."""

import json
import os
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from triage.errors import ServiceError
from triage.text import one_line, storable
from triage.understand.cache import checksum, kept
from triage.understand.hub import TOKENIZER, WEIGHTS, Hub, Pretrained

Floats = NDArray[np.float32]

_WINDOW = 192  # tokens; attention costs the square of it
_OVERLAP = 64
_LONGEST_WORD = 40  # characters; the rest of a link or a key says nothing
_EXPORT_VERSION = 1


def open_session(model: bytes | str) -> Any:
    """One thread for each text, so that no other text can change a bit of its result."""
    # The official builds report to Microsoft unless this is set before they load.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


class Tokens:
    """A tokenizer. Words are encoded one by one, so each token is known by its word."""

    def __init__(self, file: Path) -> None:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(file)
        tokenizer.padding = tokenizer.truncation = None
        self.compiled = tokenizer.compile()
        self.first, self.last = self.compiled.encode("").ids
        self.of_word = lru_cache(50_000)(self._of_word)

    def of(self, text: str) -> list[int]:
        return [token for word in text.split() for token in self.of_word(word)]

    def _of_word(self, word: str) -> list[int]:
        word = unicodedata.normalize("NFKC", storable(word[:_LONGEST_WORD])).replace("’", "'")
        ids = self.compiled.encode(word, add_special_tokens=False, encode_special_tokens=True).ids
        return list(ids)


load_tokens = cache(Tokens)  # the multilingual one takes a second and 300 MB


@cache
def _rows(file: Path, name: str) -> Callable[[int], Floats]:
    """Reads only the rows that are used. A memory map would bring in hundreds of MB around them."""
    with file.open("rb") as content:
        table = json.loads(content.read(int.from_bytes(content.read(8), "little")))[name]
        start, width = content.tell() + table["data_offsets"][0], table["shape"][1]
    return lru_cache(20_000)(
        lambda row: np.fromfile(file, "<f4", width, offset=start + 4 * width * row)[None]
    )


class Transformer:
    _checkpoint: Any  # safetensors' own stubs are untyped

    def __init__(self, hub: Hub, model: Pretrained, adapter: Path | None = None) -> None:
        """Raises ServiceError if the model can't be had."""
        folder = hub.fetch(model)

        def build() -> bytes:
            from triage.understand.export import export

            hub.verify(model, folder)
            return export(folder / WEIGHTS, dict(np.load(adapter)) if adapter else {})

        variant = checksum(adapter)[:8] if adapter else model.revision[:8]
        self.name = f"{model.name}-{variant}"
        try:
            runnable = kept(f"onnx/{self.name}-{_EXPORT_VERSION}.onnx", build, hub.notify)
            self._session = open_session(runnable)
            self.tokens = load_tokens(folder / TOKENIZER)
            self._checkpoint = safe_open(folder / WEIGHTS, "numpy")
        except ServiceError:
            raise
        except Exception as error:  # these libraries' errors have no narrower base
            hub.verify(model, folder)
            raise ServiceError(f"its files can't be read ({one_line(str(error), 80)})") from error
        self._prefix = "bert." if self._checkpoint.keys()[0].startswith("bert.") else ""
        self._row = _rows(folder / WEIGHTS, f"{self._prefix}embeddings.word_embeddings.weight")
        self._positions = self.tensor("embeddings.position_embeddings.weight")
        self._segments = self.tensor("embeddings.token_type_embeddings.weight")

    def tensor(self, name: str) -> Floats:
        """One of the checkpoint's own arrays, such as a cross-encoder's pooler."""
        prefix = "" if name.startswith("classifier") else self._prefix
        return np.asarray(self._checkpoint.get_tensor(prefix + name), np.float32)

    def run(self, ids: Sequence[int], second_from: int | None = None) -> Floats:
        """A state for each id. A pair's second text starts at `second_from`."""
        embeddings = np.concatenate([self._row(token) for token in ids])
        segments = (np.arange(len(ids)) >= (second_from or len(ids))).astype(int)
        embeddings += self._positions[: len(ids)] + self._segments[segments]
        states: Floats = self._session.run(None, {"embeddings": embeddings[None]})[0][0]
        return states

    def states(self, ids: Sequence[int]) -> Floats:
        """A state for each of any number of tokens, from the window that gives it most context."""
        states = np.empty((len(ids), self._positions.shape[1]), np.float32)
        for start in range(0, max(len(ids) - _OVERLAP, 1), _WINDOW - _OVERLAP):
            window = self.run([self.tokens.first, *ids[start : start + _WINDOW], self.tokens.last])
            skipped = _OVERLAP // 2 if start else 0
            states[start + skipped : start + _WINDOW] = window[1 + skipped : -1]
        return states


class MeanEncoder:
    """Sentence vectors from a checkpoint that was trained for mean pooling."""

    def __init__(self, transformer: Transformer) -> None:
        self.name = transformer.name
        self._transformer = transformer
        self._vector = lru_cache(2048)(self._encode)

    def encode(self, texts: Sequence[str]) -> Floats:
        vectors = [self._vector(text) for text in texts]
        return np.array(vectors, np.float32).reshape(len(texts), len(self._vector("")))

    def knows(self, word: str) -> bool:
        return len(self._transformer.tokens.of_word(word)) == 1

    def _encode(self, text: str) -> Floats:
        tokens = self._transformer.tokens
        ids = tokens.of(text)
        if len(ids) > _WINDOW:
            total = self._transformer.states(ids).sum(axis=0)
        else:
            total = self._transformer.run([tokens.first, *ids, tokens.last]).sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)
