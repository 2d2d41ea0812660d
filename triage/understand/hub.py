"""Pretrained models: from the Hugging Face Hub at a pinned revision, or from a folder."""

import logging
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path

from triage.errors import ServiceError
from triage.text import one_line
from triage.understand.cache import cache_folder, checksum

WEIGHTS = "model.safetensors"
TOKENIZER = "tokenizer.json"

_ANSWER_SECONDS = 5
_RETRY_MINUTES = 10


@dataclass(frozen=True, eq=False)
class Pretrained:
    repository: str
    revision: str
    checksums: Mapping[str, str | None]  # SHA-256 by file name. None: the file may be absent.

    @property
    def name(self) -> str:
        return self.repository.rpartition("/")[2]

    @property
    def cached(self) -> Path:
        """Where the Hub's client keeps it. Looking there spares a second of imports."""
        folder = cache_folder() / "hub" / f"models--{self.repository.replace('/', '--')}"
        with suppress(OSError):
            return folder / "snapshots" / (folder / "refs" / self.revision).read_text()
        return folder / "snapshots" / self.revision

    def damaged(self, folder: Path) -> list[Path]:
        files = {folder / file: expected for file, expected in self.checksums.items() if expected}
        return [file for file in files if file.exists() and checksum(file) != files[file]]


ENGLISH = Pretrained(
    "sentence-transformers/all-MiniLM-L6-v2",
    "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    {
        WEIGHTS: "53aa51172d142c89d9012cce15ae4d6cc0ca6895895114379cacb4fab128d9db",
        TOKENIZER: "be50c3628f2bf5bb5e3a7f17b1f74611b2561a3a27eeab05e5aa30f411572037",
    },
)
MULTILINGUAL = Pretrained(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    {
        WEIGHTS: "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
        TOKENIZER: "2c3387be76557bd40970cec13153b3bbf80407865484b209e655e5e4729076b8",
    },
)


@dataclass(frozen=True)
class Hub:
    notify: Callable[[str], None]
    folder: str | None = None  # holds OWNER/NAME/ for each model, in place of any download

    def local(self, model: Pretrained) -> Path | None:
        """The model's folder, if it is on this machine."""
        folder = Path(self.folder).expanduser() / model.repository if self.folder else model.cached
        needed = [file for file, expected in model.checksums.items() if expected] or [TOKENIZER]
        return folder if all((folder / file).is_file() for file in needed) else None

    def fetch(self, model: Pretrained, *, insist: bool = False) -> Path:
        """The model's folder. Unless told to insist, a failed download rests for a while."""
        if folder := self.local(model):
            return folder
        if self.folder:
            files = " and ".join(file for file, expected in model.checksums.items() if expected)
            raise ServiceError(f"{Path(self.folder, model.repository)} needs {files or TOKENIZER}")
        failure = model.cached.parents[1].with_suffix(".failed")
        with suppress(OSError):
            if not insist and 0 <= time.time() - failure.stat().st_mtime < _RETRY_MINUTES * 60:
                raise ServiceError(failure.read_text(encoding="utf-8"))
        try:
            self._download(model)
            self.verify(model, model.cached)
        except Exception as error:  # the Hub's client raises from several unrelated families
            cause = f"the download failed ({_cause(error)}), and is tried again"
            cause += f" after {_RETRY_MINUTES} minutes"
            with suppress(OSError):
                failure.parent.mkdir(parents=True, exist_ok=True)
                failure.write_text(cause, encoding="utf-8")
            raise ServiceError(cause) from error
        failure.unlink(missing_ok=True)
        return model.cached

    def verify(self, model: Pretrained, folder: Path) -> None:
        """Raises if a file is damaged, and drops it from the cache to be downloaded again."""
        damaged = model.damaged(folder)
        for file in damaged if not self.folder else ():
            file.resolve().unlink()
            file.unlink(missing_ok=True)
        if damaged:
            raise ServiceError(f"{damaged[0].name} is damaged: its checksum is wrong")

    def _download(self, model: Pretrained) -> None:
        import huggingface_hub as hub
        from huggingface_hub.errors import HfHubHTTPError
        from huggingface_hub.utils.tqdm import disable_progress_bars

        logging.getLogger("huggingface_hub").setLevel(logging.ERROR)
        sizes: dict[str, int] = {}
        for file, expected in model.checksums.items():
            # Asked first, because a download retries for minutes where there is no network.
            url = hub.hf_hub_url(model.repository, file, revision=model.revision)
            try:
                if expected or not (file.endswith(".onnx") and sizes):  # one set of weights will do
                    sizes[file] = hub.get_hf_file_metadata(url, timeout=_ANSWER_SECONDS).size or 0
            except HfHubHTTPError as error:
                if expected or error.response.status_code != 404:
                    raise
        if TOKENIZER not in sizes:
            raise ServiceError(f"the Hub has no {TOKENIZER} under that name")
        megabytes = sum(sizes.values()) / 1e6
        self.notify(f"Downloading {model.repository} ({megabytes:.0f} MB). This happens once.")
        with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
            # The tokenizer comes last, so that its presence means a whole download.
            for file in sorted(sizes, key=TOKENIZER.__eq__):
                hub.hf_hub_download(
                    model.repository,
                    file,
                    revision=model.revision,
                    cache_dir=cache_folder() / "hub",
                )


def _cause(error: Exception) -> str:
    # The client's own words can hold a proxy's address, and run to a paragraph.
    if isinstance(error, ServiceError):
        return str(error)
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the Hub answered {status}"
    if isinstance(error, OSError) and error.strerror:
        return one_line(error.strerror, 80)
    return type(error).__name__
