"""Turns Markdown, HTML and text into plain lines, with the headings marked."""

import re
from dataclasses import dataclass
from typing import Any

from markdown_it import MarkdownIt

from triage.text import parse_html, render_html

QUESTION = 7  # the level of a line that only acts as a heading, as the questions of an FAQ do
_MARK = "\ufdd0"  # a noncharacter, which carries a heading's level through the renderer
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[\w-]+\s*[:=])(.*?)\n\1[ \t]*(?:\n|\Z)", re.S)
_TITLE = re.compile(r"^title\s*[:=]\s*[\"']?(.*?)[\"']?\s*$", re.M)
_ADDRESS = re.compile(
    r"^(?:url|canonical(?:_?url)?|permalink)\s*[:=]\s*[\"']?([^\s\"']+)", re.M | re.I
)
_CANONICAL = "//link[@rel='canonical']/@href | //meta[@property='og:url']/@content"
_FURNITURE = (
    "//script | //style | //noscript | //template | //nav | //svg | //iframe | //select"
    " | //*[@role='navigation' or @role='banner' or @role='contentinfo' or @role='search']"
    " | //*[self::footer or self::aside or self::header[not(.//h1)]]"
    "[not(ancestor::main or ancestor::article or ancestor::section)]"
    " | //*[self::div or self::ul or self::ol][@id='nav' or @id='menu' or @class='nav'"
    " or @class='menu' or @class='navbar' or starts-with(@class, 'breadcrumb')]"
)
_BOLD_LINES = "//p[count(*) = 1][strong or b][normalize-space(.) = normalize-space(*)]"


@dataclass(frozen=True)
class Line:
    text: str
    level: int = 0  # of a heading; 0 for the body


@dataclass(frozen=True)
class Page:
    title: str | None
    lines: list[Line]
    url: str | None = None


def from_markdown(source: str) -> Page:
    front = _FRONT_MATTER.match(source)
    title = _TITLE.search(front[2]) if front else None
    body = source[front.end() :] if front else source
    parser = MarkdownIt("commonmark").enable("table")
    address = _ADDRESS.search(front[2]) if front else None
    lines = from_html(parser.render(body)).lines
    return Page(title[1] if title else None, lines, address[1] if address else None)


def from_html(source: str) -> Page:
    tree, _ = parse_html(source.replace(_MARK, ""))
    address = next((str(found).strip() for found in tree.xpath(_CANONICAL)), None)
    for element in tree.xpath(_FURNITURE):
        element.drop_tree()
    title = None if tree.xpath("//h1") else _words(tree.findtext(".//title") or "")
    for link in tree.xpath("//a[@href]"):
        _spell_out(link)
    for table in tree.xpath("//table[.//th][not(.//table)]"):
        _label_cells(table)
    for element in tree.xpath(f"//h1|//h2|//h3|//h4|//h5|//h6|//summary|//dt|{_BOLD_LINES}"):
        text = _words(element.text_content())
        if element.tag == "p" and text.endswith((".", "!")):
            continue  # a statement in bold
        level = element.tag[1] if element.tag.startswith("h") else QUESTION
        _rewrite(element, "p", f"{_MARK}{level}{text.strip('¶# ')}")
    text = render_html(tree)
    return Page(title or None, [_line(_words(line)) for line in text.splitlines()], address)


def from_text(source: str) -> Page:
    """A short line is a heading if it is underlined, or opens a paragraph and is no sentence."""
    lines: list[Line] = []
    if "\n" not in source.strip():
        return Page(None, [Line(_words(source))])
    for block in re.split(r"\n\s*\n", source.replace(_MARK, "").strip()):
        first, *rest = map(_words, block.split("\n"))
        underlined = bool(rest and re.fullmatch(r"[-=~]{3,}", rest[0]))
        runs_on = bool(rest and rest[0][:1].islower())
        short = len(first.split()) <= 6 and first[:1].isupper() and first[-1:] not in ".!,:?"
        if underlined or (short and not runs_on and ":" not in first):
            lines.append(Line(first, 2 if lines else 1))
            body = rest[underlined:]
        else:
            body = [first, *rest]
        unwrapped = re.sub(r"(?<![?:])\n(?=[a-z])", " ", "\n".join(body))
        lines += [*map(_line, unwrapped.split("\n")), Line("")]
    return Page(None, lines)


def _line(text: str) -> Line:
    if marked := re.search(rf"{_MARK}(\d)(.*)", text):
        return Line(marked[2], int(marked[1]))
    if re.fullmatch(r"[A-Z][^.!?]{5,120}\?", text):
        return Line(text.removeprefix("Q: "), QUESTION)
    return Line(text.removeprefix("A: "))


def _spell_out(link: Any) -> None:
    """A reader of plain mail can't click, so the address follows the words."""
    address = re.sub("^(mailto|tel):", "", link.get("href").strip())
    if address and not address.startswith(("#", "javascript:", "data:")):
        words = _words(link.text_content())
        if words and address.rstrip("/") not in words:
            _rewrite(link, "span", f"{link.text_content()} ({address})")


def _label_cells(table: Any) -> None:
    """Columns don't line up in mail, so each row becomes a line that names its cells."""
    rows = table.xpath(".//tr")
    if len(rows) < 2 or rows[0].xpath("td"):
        return
    labels, *body = ([_words(cell.text_content()) for cell in row.xpath("th|td")] for row in rows)
    if any(len(cells) != len(labels) for cells in body):
        return
    _rewrite(table, "ul", _words(table.findtext("caption") or ""))
    for cells in body:
        item = table.makeelement("li")
        pairs = zip(labels, cells, strict=True)
        item.text = "; ".join(
            f"{label}: {cell}" if label else cell for label, cell in pairs if cell
        )
        table.append(item)


def _rewrite(element: Any, tag: str, text: str) -> None:
    element.clear(keep_tail=True)
    element.tag, element.text = tag, text


def _words(text: str) -> str:
    return " ".join(text.split())
