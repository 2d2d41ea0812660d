"""The text of an HTML body, with quoted history marked by > as in plain mail."""

import re
from collections.abc import Mapping

from lxml import etree

from triage.intake import limits
from triage.intake.quotes import is_attribution

_UNSEEN = {"style", "script", "title", "template", "xml"}
_PARAGRAPHS = {"p", "blockquote", "table", "ul", "ol", "pre", "hr", "h1", "h2", "h3", "h4", "h5"}
_LINES = {"div", "tr", "li", "dt", "dd", "section", "article", "header", "footer", "address"}
_PICTURE = re.compile(r"data:[\w/+.-]{1,60};base64,[A-Za-z0-9+/=\r\n]+")
_BRACKETED_ADDRESS = re.compile(r"<([\w.+-]{1,64}@[\w.-]{1,190})>")


def html_text(html: str) -> tuple[str, bool]:
    """The text, and whether that is all of it."""
    html = _PICTURE.sub("", html)
    whole = len(html) <= limits.HTML_CHARS
    html = _BRACKETED_ADDRESS.sub(r"&lt;\1&gt;", html[: limits.HTML_CHARS])
    # Parser events, not a tree: a tree silently loses what is deeply nested or after </html>.
    parser = etree.HTMLParser(target=_Writer(), encoding="utf-8", huge_tree=True)
    parser.feed(html.encode("utf-8", "replace") + b" ")
    return str(parser.close()), whole


class _Writer:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._pieces: list[str] = []
        self._last = ""
        # For each open element: whether it is unseen, quoted, and preformatted.
        self._open = [(False, False, False)]

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._break(tag)
        if tag == "br":
            self._end_line(even_empty=True)
        elif tag in ("td", "th"):
            self._pieces.append(" ")
        unseen, quoted, preformatted = self._open[-1]
        quoted = quoted or self._is_history(tag, attributes)
        self._open.append((unseen or tag in _UNSEEN, quoted, preformatted or tag == "pre"))

    def end(self, tag: str) -> None:
        self._break(tag)
        if len(self._open) > 1:
            self._open.pop()

    def data(self, text: str) -> None:
        unseen, _, preformatted = self._open[-1]
        if not unseen:
            first, *others = text.split("\n") if preformatted else [text]
            self._pieces.append(first)
            for line in others:
                self._end_line(even_empty=True)
                self._pieces.append(line)

    def close(self) -> str:
        self._end_line()
        return "\n".join(self._lines).strip()

    def _is_history(self, tag: str, attributes: Mapping[str, str]) -> bool:
        classes = attributes.get("class", "")
        if tag != "blockquote":
            return "yahoo_quoted" in classes
        # A bare blockquote is also how mail programs indent the writer's own words.
        return attributes.get("type") == "cite" or "quote" in classes or is_attribution(self._last)

    def _break(self, tag: str) -> None:
        if tag in _LINES or tag in _PARAGRAPHS:
            self._end_line()
        if tag in _PARAGRAPHS:
            self._end_line(even_empty=True)

    def _end_line(self, *, even_empty: bool = False) -> None:
        line = " ".join("".join(self._pieces).split())
        self._pieces.clear()
        if line:
            self._last = line
            self._lines.append("> " + line if self._open[-1][1] else line)
        elif even_empty and self._lines and self._lines[-1]:
            self._lines.append("")
