import os
import stat

import pytest

from tests.home import Home


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["run", "  "], "empty"),
        (["run", "hi", "--from", "not an address"], "address"),
        (["run", "hi", "--id", "two\nlines"], "one line"),
        (["show", "nope"], "no ticket nope"),
        (["resume", "nope", "--approve"], "no ticket nope"),
        (["resume", "t1"], "one decision"),
        (["resume", "t1", "--approve", "--reject"], "one decision"),
        (["resume", "t1", "--reply", ""], "empty"),
        (["resume", "t1", "--reject", "--amount", "5"], "--approve"),
        *[(["resume", "t1", "--approve", f"--amount={bad}"], bad) for bad in ("x", "-5", "nan")],
        (["resume", "t1", "--approve", "--amount", "0"], "more than zero"),
        (["resume", "t1", "--approve", "--amount", "1.234"], "1.234"),
        (["resume", "t1", "--approve", "--amount", "1.000"], "thousands"),
        (["resume", "t1", "--close", "--intent", "refund_requst"], "refund_request"),
        (["batch", "missing.csv"], "missing.csv"),
        (["import", "orders", "missing.csv"], "missing.csv"),
        (["import", "articles", "missing"], "missing"),
        (["train", "missing.csv"], "missing.csv"),
        (["train"], "nothing to learn"),
        (["eval", "missing.csv"], "missing.csv"),
        (["export", "tickets.pdf"], ".csv"),
        (["stats", "--since", "soon"], "--since"),
        (["pending", "--intent", "refund"], "refund"),
        (["forget", "kim@example.com"], "--yes"),
        (["worker"], "PostgreSQL"),
        (["move", "mysql://db"], "postgresql://"),
    ],
)
def test_bad_input_names_its_cause_and_changes_nothing(home, command, cause):
    before = home.ask("refund please", ticket="t1")
    refused = home(*command, code=2)
    assert cause in refused.err and len(refused.err.splitlines()) <= 2
    assert (refused.out, home.rows("list")) == ("", [before])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("[policy]\nrefund_windw_days = 3", "refund_window_days"),
        ("[polcy]\ndraft_only = true", "policy"),
        ("draft_only = true", "policy"),
        ('[policy]\ndraft_only = "sometimes"', "draft_only"),
        ("[policy]\nrefund_window_days = -1", "refund_window_days"),
        ('[policy]\nhold_intents = ["order_stats"]', "order_status"),
        ('[classifier]\nroutine_intents = ["refund_request"]', "refund_request"),
        ("[classifier]\nmax_risk = 7", "max_risk"),
        ("[smtp]\nport = 25", "host"),
        ('[smtp]\nhost = "h"\npassword = "hunter2"', "password"),
        ('[actions]\nkind = "paypal"', "stripe"),
        ("[shop\n", "line 1"),
    ],
)
def test_a_bad_setting_is_named(home, settings, cause):
    home.configure(settings)
    refused = home("pending", code=2)
    assert cause in refused.err and "hunter2" not in refused.err
    assert not all(check["ok"] for check in home.rows("doctor", code=1))


def test_init_writes_settings_that_load_and_templates_that_are_used(home):
    home("init")
    settings = home.path / "triage.toml"
    settings.write_text(settings.read_text().replace('# name = "Customer Support"', 'name = "Oak"'))
    (home.path / "templates" / "thanks.txt").write_text("{{ shop.name }} thanks you.")
    assert home.one("init")["written"] == []
    assert "Oak thanks you." in home.ask("Thank you!")["reply"]
    assert all(check["ok"] for check in home.rows("doctor"))


@pytest.mark.parametrize(("source", "cause"), [("{% if %}", "line 1"), ("{{ amuont }}", "amuont")])
def test_a_faulty_template_stops_a_decision_before_it_is_made(home, source, cause):
    home.ask("refund please", ticket="t1")
    home.write("home/templates/approved.txt", source)
    assert cause in home("resume", "t1", "--approve", code=2).err
    assert home.rows("actions") == []


def test_customers_text_stays_text(home):
    text = "refund [bold]x[/] [/red] {{ 7*7 }} \x1b[31m\x9b2J\u202e '; DROP TABLE tickets; --"
    ticket = home.ask(text, ticket="../../[b]x")["id"]
    home("resume", ticket, "--reply", text)
    for command in (["show", ticket], ["list"], ["list", "--search", text]):
        shown = home(*command).out
        assert "[bold]" in shown and not set(shown) & set("\x1b\x9b\u202e")
    [letter] = home.outbox()
    assert "{{ 7*7 }}" in letter.get_content()


def test_a_home_is_its_owners_alone(home):
    home("init")
    home.ask("Thank you!")
    modes = {path: stat.S_IMODE(path.stat().st_mode) for path in [home.path, *home.path.rglob("*")]}
    assert {path: mode for path, mode in modes.items() if mode & 0o077} == {}


def test_a_damaged_database_is_named(home):
    home.write("home/triage.db", os.urandom(8192))
    assert "backup" in home("pending", code=1).err


def test_a_home_that_is_a_file_is_named(tmp_path):
    home = Home(tmp_path)
    home.write("home", "")
    assert "not a folder" in home("pending", code=2).err


@pytest.mark.parametrize(
    ("command", "remedy"),
    [
        (["pending", "--home", "x"], "goes first"),
        (["run", "where", "is", "it"], "quotes"),
        (["list", "--status", "open"], "waiting"),
        (["pendng"], "pending"),
    ],
)
def test_bad_usage_takes_two_lines(home, command, remedy):
    refused = home.process(*command)
    assert (refused.code, len(refused.err.splitlines())) == (2, 2) and remedy in refused.err


def test_a_backup_replaces_only_a_backup_of_the_same_home(home, tmp_path):
    other, copy = Home(tmp_path / "mistyped"), tmp_path / "copy.db"
    home.ask("refund please")
    home("backup", copy)
    home("backup", copy)
    good = copy.read_bytes()
    assert "no triage.db" in other("backup", copy, code=2).err
    other("pending")
    assert "not a backup of this home" in other("backup", copy, code=2).err
    assert copy.read_bytes() == good


def test_the_wrong_folder_removes_no_article(home):
    home("import", "articles", home.write("help/wrap.md", "Gift wrapping is free.").parent)
    home("import", "articles", home.write("inbox/1.eml", "From: a@b.example").parent, code=2)
    assert home.ask("Is gift wrapping free?")["sources"] == ["wrap"]


def test_forgetting_a_mistyped_address_says_that_nothing_was_held(home):
    assert "spelling" in home("forget", "nobody@example.com", "--yes").out


@pytest.mark.parametrize(
    ("closed", "command", "code"), [(0, "run -", 2), (1, "list", 0), (2, "show x", 2)]
)
def test_a_closed_standard_stream_counts_as_empty(home, closed, command, code):
    assert home.process(*command.split(), preexec_fn=lambda: os.close(closed)).code == code
