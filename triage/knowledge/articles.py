"""Reads a folder of help articles into passages."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

from triage.errors import BadInput
from triage.knowledge.markup import Line, Page, from_html, from_markdown, from_text
from triage.languages.sentences import sentences
from triage.models import Passage, Unreadable
from triage.text import decode, storable

MAX_WORDS = 130  # as much as a reply can quote, and well within what the encoder reads
_READERS: dict[str, Callable[[str], Page]] = {
    ".md": from_markdown,
    ".markdown": from_markdown,
    ".txt": from_text,
    ".text": from_text,
    ".html": from_html,
    ".htm": from_html,
}
_DOCUMENTS = {".pdf", ".doc", ".docx", ".odt", ".rtf"}  # surely articles, so skipping them is news
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ufeff\ufffe\uffff]")


def read_articles(folder: Path) -> tuple[list[Passage], list[Unreadable]]:
    """The passages of every article under `folder`, and the files that gave none."""
    if not folder.is_dir():
        raise BadInput(f"{folder} is not a folder. Name the folder that holds the help articles.")
    passages: list[Passage] = []
    unreadable: list[Unreadable] = []

    def report(path: object, cause: str | None) -> None:
        unreadable.append(Unreadable(storable(str(path)), None, cause or "It can't be read."))

    for path in _files(folder, lambda error: report(error.filename, error.strerror)):
        ending = path.suffix.lower()
        if ending in _DOCUMENTS:
            report(path, "Only Markdown, text and HTML are read. Save it as one of those.")
        elif ending in _READERS:
            try:
                passages += _passages(storable(path.stem), _READERS[ending](_text(path)))
            except OSError as error:
                report(path, error.strerror)
            except ValueError as error:
                report(path, str(error))
    return passages, unreadable


def passages_of_html(name: str, title: str, html: str, url: str) -> list[Passage]:
    """None for an article with no text, such as one that is only a video."""
    name, title, html, url = (_CONTROLS.sub("", storable(it)) for it in (name, title, html, url))
    try:
        return _passages(name, replace(from_html(html), title=title, url=url))
    except ValueError:
        return []


def _files(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder, onerror=on_error):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))


def _text(path: Path) -> str:
    text = decode(path.read_bytes())
    if text.count("\0") + text.count("\ufffd") > len(text) / 10:
        raise ValueError("It is not text.")
    return _CONTROLS.sub("", "\n".join(text.splitlines())).replace("\xa0", " ")


def _passages(article: str, page: Page) -> list[Passage]:
    top = next((line.text for line in page.lines if line.level == 1), None)
    title = page.title or top or re.sub("[-_]+", " ", article).capitalize()
    passages = [
        Passage(article, title, ": ".join(filter(title.__ne__, headings)), text, url=page.url)
        for headings, body in _sections(page)
        for text in _pieces(body)
    ]
    if not passages:
        raise ValueError("It holds no text to answer with.")
    return passages


def _sections(page: Page) -> Iterator[tuple[list[str], str]]:
    """Each run of text, with the headings above it."""
    above: dict[int, str] = {}
    body: list[str] = []
    for line in _without_bare_headings(page.lines):
        if line.level:
            yield list(above.values()), "\n".join(body)
            above = {level: name for level, name in above.items() if level < line.level}
            above[line.level], body = line.text, []
        else:
            body.append(line.text)
    yield list(above.values()), "\n".join(body)


def _without_bare_headings(lines: list[Line]) -> list[Line]:
    """A heading with nothing under it, such as "Closed on Sundays", is a line of text."""
    result = []
    next_level = 1
    for line in reversed(lines):
        is_bare = line.level > 1 and 0 < next_level <= line.level
        result.append(Line(line.text) if is_bare or not line.text else line)
        if line.text:
            next_level = result[-1].level
    return result[::-1]


def _pieces(body: str) -> Iterator[str]:
    """The body in as few pieces as fit, cut at the widest gaps that will do."""
    piece = ""
    for gap, part in _parts(re.sub(r"\n{3,}", "\n\n", body).strip()):
        if piece and len(piece.split()) + len(part.split()) > MAX_WORDS:
            yield piece
            piece = ""
        piece += gap + part if piece else part
    if piece:
        yield piece


def _parts(text: str, gap: str = "") -> Iterator[tuple[str, str]]:
    """Parts of at most MAX_WORDS, each with the gap that stood before it."""
    if len(text.split()) <= MAX_WORDS:
        yield gap, text
        return
    inner = next((mark for mark in ("\n\n", "\n") if mark in text), " ")
    parts = text.split(inner) if inner != " " else sentences(text)
    for number, part in enumerate(parts if len(parts) > 1 else text.split()):
        yield from _parts(part, inner if number else gap)
