"""The text of an HTML body, with quoted history marked by > as in plain mail."""

import re
from typing import Any

import lxml.html

from triage.intake import limits
from triage.intake.quote_marks import is_attribution
from triage.text import parse_html, render_html

# Noncharacters, which carry the edges of a quote through the renderer.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_IGNORED = re.compile(
    # The parser would drop whatever follows </html>.
    rf"data:[\w/+.-]{{1,60}};base64,[A-Za-z0-9+/=\r\n]+|(?i:</(?:html|body)\s*>)|[{_OPEN}{_CLOSE}]"
)
_BRACKETED_ADDRESS = re.compile(r"<([\w.+-]{1,64}@[\w.-]{1,190})>")
# Mail uses tables for layout, so their cells are read in order and not set side by side.
_READ_AS = {"table": "div", "tr": "div", "td": "span", "th": "span", "hr": "p", "blockquote": "p"}


def html_text(html: str) -> tuple[str, bool]:
    """The text, and whether that is all of it."""
    html = _IGNORED.sub("", html)
    whole = len(html) <= limits.HTML_CHARS
    html = _BRACKETED_ADDRESS.sub(r"&lt;\1&gt;", html[: limits.HTML_CHARS])
    tree, is_parsed = parse_html(html)
    for element in tree.xpath("//template | //xml"):
        element.drop_tree()
    for element in list(tree.iter("*")):
        if _is_history(element):
            element.insert(0, lxml.html.fromstring(f"<div>{_OPEN}</div>"))
            element[0].tail, element.text = element.text, None
            element.append(lxml.html.fromstring(f"<div>{_CLOSE}</div>"))
        if element.tag in ("td", "th"):
            element.text = f" {element.text or ''}"
        element.attrib.clear()  # a style could hide words, or indent them by any amount
        element.tag = _READ_AS.get(element.tag, element.tag)
    text = render_html(tree)
    lines, depth = [], 0
    for line in text.split("\n"):
        depth += line.count(_OPEN) - line.count(_CLOSE)
        words = " ".join(line.replace(_OPEN, "").replace(_CLOSE, "").split())
        lines.append(f"{'>' * min(depth, 2)} {words}".strip() if words else "")
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip(), whole and is_parsed


def _is_history(element: Any) -> bool:
    classes = element.get("class", "")
    if element.tag != "blockquote":
        return "yahoo_quoted" in classes
    if element.get("type") == "cite" or "quote" in classes:
        return True
    # A bare blockquote is also how mail programs indent the writer's own words.
    above = element.getprevious()
    while above is not None and above.tag == "br" and not (above.tail or "").strip():
        above = above.getprevious()
    line = element.getparent().text if above is None else above.tail or above.text_content()
    return is_attribution(" ".join((line or "").split()), over_quote=True)
