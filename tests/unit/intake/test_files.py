import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from tests.unit.intake.reading import Save, messages, read, texts
from triage.errors import BadInput
from triage.intake import limits
from triage.intake.files import find_files
from triage.models import Incoming

MAIL = "From: ada@example.com\nSubject: Lamp\n\n"
ENVELOPE = "From ada@example.com Mon Dec 14 09:00:00 2026\n"
MULTIPART = "From: a@example.com\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\nTw"
# A whole record, the start of a second, and the rest of it.
GROWING = {
    "quote.csv": ('id,text\n1,One\n2,"Tw', 'o"\n'),
    "short.csv": ("id,text,notes\n1,One,\n2,Tw", "o,\n"),
    "a.jsonl": ('{"text": "One"}\n{"text": "Tw', 'o"}\n'),
    "a.json": ('[{"text": "One"}, {"text": "Tw', 'o"}]'),
    "headers.mbox": (f"{ENVELOPE}{MAIL}One\n\n{ENVELOPE}From: a@exa", "mple.com\n\nTwo\n"),
    "envelope.mbox": (f"{ENVELOPE}{MAIL}One\n\n{ENVELOPE[:12]}", f"{ENVELOPE[12:]}{MAIL}Two\n"),
    "parts.mbox": (f"{ENVELOPE}{MAIL}One\n\n{ENVELOPE}{MULTIPART}", "o\n--b--\n"),
}


@pytest.fixture
def waits(monkeypatch: pytest.MonkeyPatch) -> list[float]:
    """The waits that were asked for, on a clock that only they move."""
    asked: list[float] = []
    now = time.time() + 0.1

    class Clock:
        sleep = asked.append
        time = staticmethod(lambda: now + sum(asked))

    monkeypatch.setattr("triage.intake.source.time", Clock)
    return asked


def test_folders_are_walked_in_a_stable_order(save: Save, tmp_path: Path) -> None:
    wanted = ["2.eml", "10.eml", "box/new/1", "box/cur/2:2,S", "scan.pdf", "sub/a.csv"]
    skipped = [".hidden", "README.md", "~$a.xlsx", "a.csv.part", "box/tmp/3", "box/dovecot.index"]
    for name in wanted + skipped:
        save(name, "x")
    (tmp_path / "sub" / "loop").symlink_to(tmp_path)
    found = find_files([tmp_path, tmp_path / "2.eml", Path("-")])
    assert found == [*(tmp_path / name for name in wanted), Path("-")]
    with pytest.raises(BadInput, match="no file or folder"):
        find_files([tmp_path / "missing"])


def test_reading_a_csv_loads_no_heavy_library(save: Save) -> None:
    script = (
        "import sys, pathlib; from triage.intake import tickets, options;"
        "list(tickets.read_tickets(pathlib.Path(sys.argv[1]), options.ReadOptions()));"
        "assert not {'lxml', 'openpyxl', 'dateutil', 'email'} & sys.modules.keys()"
    )
    path = save("a.csv", "text,date\nOù,2026-12-14\n")
    subprocess.run([sys.executable, "-c", script, path], check=True)


@pytest.mark.parametrize("name", ["a.pdf", "a.xls", "a.html", "noending"])
def test_an_unsupported_file_is_reported(save: Save, name: str) -> None:
    good, [bad] = read(save(name, b"%PDF-1.7\n"))
    assert (good, bad.form) == ([], "file")


def test_a_maildir_mail_has_any_name(save: Save) -> None:
    save("box/new/1", "")
    path = save("box/cur/17.M1.host.csv", MAIL + "Hi")
    assert texts(path) == ["Hi"]
    assert texts(path.with_name("moved-meanwhile")) == []


def test_text_files(save: Save) -> None:
    letter = "Question: where is it?\nMessage\n\nPlease, id, email"
    assert messages(save("a.txt", letter)) == [Incoming(letter)]
    assert messages(
        save("b.txt", "From: Ada <ada@example.com>\r\nSubject: Lamp\r\n\r\nHi\r\n")
    ) == [Incoming("Hi", "ada@example.com", subject="Lamp")]


def test_an_mbox_splits_only_between_mails(save: Save) -> None:
    body = "Hi\n\nFrom what I hear\nNote: it is late\n\n>From now on, no more"
    path = save("inbox", f"{ENVELOPE}{MAIL}{body}\n\n{ENVELOPE}garbage\n\n{ENVELOPE}{MAIL}Two")
    good, [bad] = read(path)
    assert [message.text for message in good] == [body.replace(">", ""), "Two"]
    assert (bad.line, bad.form, bad.raw) == (12, "mail", b"garbage\n\n")


def test_an_oversized_mail_spoils_no_other(save: Save, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(limits, "MAIL_BYTES", 1000)
    good, [bad] = read(save("a.mbox", f"{ENVELOPE}{MAIL}{'x' * 200_000}\n\n{ENVELOPE}{MAIL}Two"))
    assert ([message.text for message in good], "is over" in bad.cause) == (["Two"], True)


@pytest.mark.usefixtures("waits")
@pytest.mark.parametrize("name", GROWING)
def test_a_cut_off_record_is_left_for_the_next_run(tmp_path: Path, name: str) -> None:
    path, deferred, (start, rest) = tmp_path / name, set[str](), GROWING[name]
    path.write_text(start)
    assert (texts(path, deferred=deferred), deferred) == (["One"], {str(path)})
    path.write_text(start + rest)
    assert texts(path) == ["One", "Two"]


@pytest.mark.parametrize("name", GROWING)
def test_a_cut_off_record_is_read_or_reported_once_quiet(save: Save, name: str) -> None:
    good, bad = read(save(name, GROWING[name][0]))
    assert len(good) + len(bad) == 2


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who has a file open")
@pytest.mark.usefixtures("waits")
@pytest.mark.parametrize("name", ["a.csv", "a.eml", "a.txt"])
def test_a_stalled_writer_yields_no_half_message(tmp_path: Path, name: str) -> None:
    with (tmp_path / name).open("w") as writer:
        print({"a.csv": "id,text\n1,", "a.eml": MAIL, "a.txt": ""}[name], end="Do", file=writer)
        writer.flush()
        assert texts(tmp_path / name) == []
        writer.write(" not cancel")
    assert texts(tmp_path / name) == ["Do not cancel"]


def test_finished_files_are_read_whole_after_one_wait(tmp_path: Path, waits: list[float]) -> None:
    contents = {
        "a.csv": "text\nHi",
        "b.jsonl": '{"text": "Hi"}',
        "c.txt": "Hi",
        "d.eml": MAIL + "Hi",
    }
    contents["e.mbox"] = ENVELOPE + MAIL + "Hi"
    contents["f.eml"] = "From: ada@example.com\nSubject: Hi\n\n"
    written = time.time()
    for name, content in contents.items():
        (tmp_path / name).write_text(content)
        os.utime(tmp_path / name, (written, written))
    assert [texts(path) for path in find_files([tmp_path])] == [["Hi"]] * len(contents)
    assert sum(waits) < 2 * limits.SETTLE_SECONDS
