"""Tools over MCP, against servers of the official SDK in processes of their own."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.home import ROOT, wait_for
from tests.servers.programs import HOST, end, free_port, wait_until
from triage import BadInput, Desk, PartlyDone

KIM = "kim@example.com"
COMMAND = [sys.executable, str(ROOT / "tests" / "servers" / "mcp_tools.py")]
STDIO = f"command = {json.dumps(COMMAND)}"
KEY = 'key = "request_id"'
SETTINGS = """
[procedures.extend_trial]
examples = ["Could we have another week on our trial?", "Please extend my trial by 10 days"]
args.days = { type = "integer", default = 7, max = 30 }
reply = "Your trial now runs {{ args.days }} days longer."

[lookups.seats]
examples = ["How many seats do I have?", "How many seats are on my account?"]
reply = "You have {{ customer.seats }} seats."

[mcp.app]
SERVER
lookups.seats = { tool = "usage", exact = true }

[mcp.app.orders]
tool = "search_orders"
args = { query = "{email}" }
path = "data.items"
fields = { order_id = "no", email = "buyer.mail" }

[mcp.app.procedures.extend_trial]
tool = "extend"
args = { email = "{email}", days = "{args.days}" }
"""


def calls(folder):
    path = folder / "calls.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


class Hosted:
    def __init__(self, folder):
        self.folder, self.port = folder, free_port()
        self.section = f'url = "http://{HOST}:{self.port}/mcp"\nsecret_env = "APP_TOKEN"'
        self.settings = SETTINGS.replace("SERVER", self.section)

    def start(self):
        with (self.folder / "log").open("w") as log:
            command = [*COMMAND, str(self.port)]
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=log)
        wait_until(self._listens, self.process, self.folder / "log")

    def _listens(self):
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    server = Hosted(tmp_path_factory.mktemp("mcp"))
    server.start()
    yield server
    end(server.process, signal.SIGKILL)


@pytest.fixture
def hosted(running, home, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "t0ken")
    for name in ("calls.jsonl", "hang"):
        (running.folder / name).unlink(missing_ok=True)
    home.configure(running.settings)
    return running


def approve_and_kill(desk, folder):
    desk.submit("Please extend my trial by 12 days", KIM, "t1")
    (folder / "hang").touch()
    with ThreadPoolExecutor() as threads:
        approving = threads.submit(desk.approve, "t1")
        wait_for(lambda: calls(folder))
        os.kill(calls(folder)[0]["pid"], signal.SIGKILL)
    (folder / "hang").unlink()
    return approving.result()


def test_the_example_in_the_docs_does_what_they_say(home):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (ROOT / "docs/mcp.md").read_text(), re.S))
    home.configure(blocks["toml"].replace('"python"', json.dumps(sys.executable)))
    home.write("home/billing.py", blocks["python"])
    steps = re.findall(r"\$ triage (.*)\n(.*)", blocks["console"])
    assert len(steps) == 4
    for command, line in steps:
        assert line in " ".join(home(*shlex.split(command)).out.split())


def test_a_step_whose_server_is_killed_in_mid_call_goes_to_a_person(home, capfd):
    home.configure(SETTINGS.replace("SERVER", STDIO))
    with Desk(home.path) as desk:
        ticket = approve_and_kill(desk, home.path)
        assert ticket.status == "waiting" and "It is not known whether" in ticket.reasons[0]
        desk.sync()
        assert [action["status"] for action in desk.ticket("t1").actions] == ["recorded"]
    assert len(calls(home.path)) == 1 and capfd.readouterr() == ("", "")


def test_with_a_key_it_is_repeated_with_that_key(home, hosted):
    home.configure(hosted.settings, KEY)
    with Desk(home.path) as desk:
        assert approve_and_kill(desk, hosted.folder).status == "approved"
        with pytest.raises(PartlyDone, match="MCP server app: "):
            desk.sync()
        hosted.process.wait()
        hosted.start()
        desk.sync()
        ticket = desk.ticket("t1")
    assert ticket.status == "resolved" and "runs 12 days longer" in ticket.reply
    assert [call["request_id"] for call in calls(hosted.folder)] == [ticket.actions[0]["key"]] * 2


def test_a_step_that_never_reached_its_server_is_tried_again(home, hosted, monkeypatch):
    home.ask("Please extend my trial by 12 days", KIM, "t1")
    monkeypatch.setenv("APP_TOKEN", "wr0ng-t0ken")
    done = home("resume", "t1", "--approve", code=1)
    assert "HTTP 401" in done.err and "wr0ng" not in done.err
    monkeypatch.setenv("APP_TOKEN", "t0ken")
    home("sync")
    assert home.one("actions")["status"] == "done"
    assert [(call["email"], call["days"]) for call in calls(hosted.folder)] == [(KIM, 12)]


def test_a_tools_error_puts_the_plan_before_a_person_again(home, hosted):
    home.ask("Please extend my trial by 13 days", KIM, "t1")
    ticket = home.one("resume", "t1", "--approve", code=1)
    assert ticket["status"] == "waiting" and "The trial has ended" in ticket["reasons"][0]
    assert home.one("actions")["status"] == "failed" and not home.outbox()


def test_a_step_that_times_out_is_not_repeated(home, hosted):
    home.ask("Please extend my trial by 12 days", KIM, "t1")
    home.configure(SETTINGS.replace("SERVER", hosted.section + "\ntimeout = 2"))
    (hosted.folder / "hang").touch()
    assert "no answer in 2 s" in home.one("resume", "t1", "--approve", code=1)["reasons"][0]
    home("sync")
    assert len(calls(hosted.folder)) == 1


def test_only_the_senders_records_are_used(home, hosted):
    ticket = home.ask("refund please", KIM)
    assert (ticket["order"]["id"], ticket["order"]["total"]) == ("A-1", "19.90")
    assert "A-2" not in str(ticket)
    assert "You have 4 seats." in home.ask("How many seats do I have?", KIM)["reply"]
    home.configure(hosted.settings.replace(", exact = true", ""))
    ticket = home.ask("How many seats do I have?", KIM)
    assert ticket["status"] == "waiting" and "may be another customer's" in str(ticket["reasons"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        (["./nothing"], "./nothing can't be started"),
        ([sys.executable, "-Sc", "raise SystemExit('No API key')"], "saying: No API key"),
        ([sys.executable, "-Sc", "import sys; sys.stdin.read()"], "no answer in 0.5 s"),
    ],
)
def test_a_server_fails_alone(home, hosted, command, cause):
    timeout = "timeout = 0.5" if "no answer" in cause else ""
    other = f"[mcp.other]\ncommand = {json.dumps(command)}\n{timeout}\nlookups.seats.tool = 'usage'"
    home.configure(re.sub("lookups.seats = .*", "", hosted.settings), other)
    ticket = home.ask("How many seats do I have?", KIM)
    assert ticket["status"] == "waiting" and cause in str(ticket["reasons"])
    assert home.ask("refund please", KIM)["proposal"]["amount"] == "19.90"


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ('"usage"', '"usages"', "lookups.seats: it has no tool usages. Did you mean usage?"),
        ('"usage"', '"extend"', "extend says that it changes things"),
        ("{ query =", "{ q =", "orders: search_orders has no argument q. It has: query"),
        ('email = "{email}", ', "", "'email' is a required property"),
        ("max = 30", "max = 60", "extend.days: 60 is greater than the maximum of 30"),
        ('days = "{args', 'plan = "{args', "extend.plan: 7 is not"),
        ('tool = "extend"', 'tool = "extend"\nkey = "key"', "extend has no argument key"),
        (', days = "{args.days}"', "", 'must pass "{args.days}"'),
        ('query = "{email}"', 'query = "mail:{email}"', "A placeholder is a whole value"),
        ("exact =", "exakt =", "mcp.app.lookups.seats.exakt is not a setting. Did you mean exact?"),
        ("lookups.seats =", "lookups.seat =", "there is no [lookups.seat]. Did you mean seats?"),
        ("[mcp.app]", '[mcp.app]\ncommand = ["x"]', "needs either command or url"),
        ("[mcp.app]", '[mcp]\ncommand = ["x"]\n[mcp.app]', "[mcp.NAME] for a server"),
    ],
)
def test_doctors_check_names_what_does_not_fit(home, hosted, right, wrong, said):
    home.configure(hosted.settings.replace(right, wrong))
    with pytest.raises(BadInput, match=re.escape(said)), home.app() as app:
        app.connectors.get("mcp.app").check()
    assert not calls(hosted.folder)
