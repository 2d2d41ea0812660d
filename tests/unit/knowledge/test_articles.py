import pytest

from triage.errors import BadInput
from triage.knowledge.articles import MAX_WORDS, read_articles
from triage.models import Passage


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        passages, unreadable = read_articles(tmp_path)
        assert unreadable == []
        return passages

    return read


def test_markdown_becomes_plain_passages_under_their_headings(read):
    source = """---
title: "Delivery"
tags: [a]
---
We send **everything**
by [post](https://post.example/x) &amp; van.

## Times
### Europe
1. Order.
2. Wait.

## Prices
| Zone | Price |
|---|---|
| UK | £3 |
"""
    assert read("ship.md", source) == [
        Passage(
            "ship", "Delivery", "", "We send everything by post (https://post.example/x) & van."
        ),
        Passage("ship", "Delivery", "Times: Europe", "1. Order.\n2. Wait."),
        Passage("ship", "Delivery", "Prices", "* Zone: UK; Price: £3"),
    ]


def test_html_loses_its_scripts_styles_and_navigation(read):
    source = """<?xml version="1.0" encoding="iso-8859-1"?>
    <html><head><title>FAQ</title><style>p {}</style></head><body><header>Shop</header>
    <nav>Home</nav><script>track()</script>
    <details><summary>Café?</summary>
    Yes, ask <a href="mailto:a@b.example">a@b.example</a>.</details>
    <p><b>Parking</b></p><p>Behind the shop.</p><footer>© Shop</footer></body></html>"""
    assert read("faq.HTML", source) == [
        Passage("faq", "FAQ", "Café?", "Yes, ask a@b.example."),
        Passage("faq", "FAQ", "Parking", "Behind the shop."),
    ]


def test_text_is_unwrapped_and_its_questions_are_headings(read):
    source = "Points\r\n======\r\n\r\nQ: Do they expire?\r\nA: Not while you\r\nkeep <shopping>."
    assert read("p.txt", source) == [
        Passage("p", "Points", "Do they expire?", "Not while you keep <shopping>.")
    ]


def test_a_heading_with_nothing_under_it_is_kept_as_text(read):
    [passage] = read("opening_hours.md", "We open at 9.\n\n**Closed on Sundays**")
    assert (passage.title, passage.text) == ("Opening hours", "We open at 9.\n\nClosed on Sundays")


def test_a_text_file_of_one_short_line_is_an_article(read):
    assert [passage.text for passage in read("hours.txt", "Open daily 9 to 5")] == [
        "Open daily 9 to 5"
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_usual_encodings(read, encoding):
    text = "Our café doesn’t charge for delivery of crème brûlée over €20."
    assert read("a.md", f"# Café\n\n{text}".encode(encoding)) == [Passage("a", "Café", "", text)]


@pytest.mark.parametrize("gap", [" ", ". ", ".\n\n", ".\n- "])
def test_a_long_section_is_split_and_nothing_is_dropped(read, gap):
    source = gap.join(f"word{number} and more" for number in range(300))
    passages = read("long.md", f"# Long\n\n{source}")
    assert max(len(passage.text.split()) for passage in passages) <= MAX_WORDS
    kept = [word for passage in passages for word in passage.text.split() if word != "*"]
    assert kept == [word for word in source.split() if word != "-"]


def test_folders_are_walked_and_bad_files_reported(tmp_path):
    files = {
        "a/faq.md": b"First.",
        "b/faq.txt": b"Second.",
        ".git/x.md": b"Hidden.",
        ".draft.md": b"Hidden.",
        "logo.png": b"\x89PNG",
        "binary.md": bytes(range(256)) * 4,
        "empty.html": b"",
        "terms.pdf": b"%PDF",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    (tmp_path / "gone.md").symlink_to("nowhere")
    passages, unreadable = read_articles(tmp_path)
    assert [(one.article, one.text) for one in passages] == [("faq", "First."), ("faq", "Second.")]
    assert [one.file for one in unreadable] == [
        str(tmp_path / name) for name in ("binary.md", "empty.html", "gone.md", "terms.pdf")
    ]


def test_a_missing_folder_is_bad_input(tmp_path):
    with pytest.raises(BadInput, match="not a folder"):
        read_articles(tmp_path / "nowhere")


def test_a_heading_pasted_with_no_break_spaces_is_a_heading(read):
    assert read("a.md", "#\xa0Delivery\n\nBy\xa0post.") == read("a.md", "# Delivery\n\nBy post.")
