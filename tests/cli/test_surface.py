import re
import subprocess
import sys
import zipfile

import pytest

from tests.cli.reference import commands, reference
from tests.home import ROOT
from triage import __version__


def test_the_command_reference_is_current():
    assert (ROOT / "docs" / "commands.md").read_text() == reference(), "run `make docs`"


@pytest.mark.parametrize("name", [name for name, _ in commands()])
def test_help_has_an_example_and_fits_80_columns(home, name):
    lines = re.sub(r"\x1b\[[\d;]*m", "", home(*name.split()[1:], "--help").out).splitlines()
    assert any("Example" in line for line in lines) and max(map(len, lines)) <= 80
    assert not any("<bool>" in line for line in lines)


def test_links_in_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_version_and_completion(home):
    assert home("--version").out == f"triage {__version__}\n"
    home.env |= {"_TRIAGE_COMPLETE": "complete_bash", "COMP_WORDS": "triage re", "COMP_CWORD": "1"}
    assert sorted(home.process().out.split()) == [
        "reconcile",
        "reopen",
        "replay",
        "resume",
        "review",
    ]


def test_the_graph_is_drawn_from_the_compiled_one(home):
    drawn = home("graph").out
    for edge in ("classify --> fetch", "assess -.-> human_review", "human_review --> respond"):
        assert edge in drawn


@pytest.mark.parametrize("command", ["pending", "show t1", "list", "stats", "actions", "sync"])
def test_commands_with_nothing_to_judge_load_nothing_heavy(home, command):
    home.ask("refund please", ticket="t1")
    home.env["PYTHONPROFILEIMPORTTIME"] = "1"
    done = home.process(*command.split())
    loaded = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.err.splitlines()}
    assert done.code == 0 and "triage" in loaded
    assert not loaded & {"langgraph", "numpy", "onnxruntime", "sklearn", "httpx", "jinja2"}


def test_a_cached_model_touches_no_network_even_if_tracing_is_asked_for(home):
    home.ask("refund please")
    home.write(
        "sitecustomize.py",
        "import os, sys\n"
        "sys.addaudithook(lambda event, _: event in ('socket.connect', 'socket.getaddrinfo') "
        "and (print('network', file=sys.stderr), os._exit(9)))\n",
    )
    home.env |= {"PYTHONPATH": str(home.folder), "LANGCHAIN_TRACING": "true"}
    home.env |= {"LANGSMITH_TRACING": "true", "LANGSMITH_ENDPOINT": "http://127.0.0.1:9"}
    done = home.process("run", "Where is my order?", "--json")
    assert (done.code, done.rows[0]["status"]) == (0, "resolved") and "network" not in done.err


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(home, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("support_triage-*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    files = {p for p in (ROOT / "triage").rglob("*") if p.is_file() and p.suffix != ".pyc"}
    files -= {*(ROOT / "triage/understand/training").rglob("*")}  # only `make model` needs it
    assert [p for p in files if not (tmp_path / "site" / p.relative_to(ROOT)).exists()] == []
    done = home.process("run", "refund please", "--json", cwd=tmp_path / "site")
    assert done.rows[0]["proposal"]["amount"] == "249.00"
