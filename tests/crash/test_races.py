from tests.crash import crowd
from tests.crash.crowd import assert_each_worked_once, day_of
from tests.home import finish, wait_for
from tests.servers.endpoint import Endpoint

KIM = "kim@example.com"


def test_of_eight_racing_reviewers_one_decides(any_home):
    home = any_home
    home.orders({"order_id": "A-1001"})
    with Endpoint() as provider:
        home.configure(f'[actions]\nkind = "http"\nurl = "{provider.url}"')
        home.ask("refund please", KIM, "t1")
        wishes = ["approve", "reject"] * 4
        reviewers = [
            home.fork("resume", "t1", f"--{wish}", "--by", f"r{n}") for n, wish in enumerate(wishes)
        ]
        codes = [finish(reviewer).code for reviewer in reviewers]
    ticket = home.one("show", "t1")
    assert codes == [0 if wish == ticket["decision"] else 3 for wish in wishes]
    assert len(provider.requests) == len(home.rows("actions")) == (ticket["decision"] == "approve")
    assert (ticket["status"], len(home.outbox())) == ("resolved", 1)


def test_racing_tickets_on_one_order_never_pay_more_than_it_is_worth(any_home):
    home = any_home
    home.orders({"order_id": "A-1001"})
    for n in range(4):
        home.ask("refund please", KIM, f"t{n}")
    approve = ("--approve", "--amount", "40", "--anyway")
    reviewers = [home.fork("resume", f"t{n}", *approve) for n in range(4)]
    assert sorted(finish(reviewer).code for reviewer in reviewers) == [0, 0, 3, 3]
    assert [action["amount"] for action in home.rows("actions")] == ["40.00", "40.00"]


def test_overlapping_batches_and_syncs_work_each_ticket_once(home):
    file = day_of(home, 300)
    runs = [home.fork(*command) for command in (["batch", file], ["sync"]) * 2]
    assert [finish(run).code for run in runs] == [0] * 4
    assert_each_worked_once(home, 300)


def test_eight_processes_create_one_home(any_home):
    runs = [any_home.fork("run", "refund please", "--json") for _ in range(8)]
    tickets = [finish(run).rows[0] for run in runs]
    assert {ticket["id"] for ticket in tickets} == {f"ticket-{n}" for n in range(1, 9)}
    assert len(any_home.rows("pending")) == 8


def test_a_reviewer_and_a_backup_get_in_during_a_batch(home, tmp_path):
    batch = home.fork("batch", day_of(home, 500))
    wait_for(lambda: crowd.worked(home))
    assert home.one("resume", "t0", "--approve")["status"] == "resolved"
    restored = type(home)(tmp_path / "restored")
    restored.configure()
    home("backup", restored.path / "triage.db")
    assert batch.poll() is None
    assert finish(batch).code == 0
    assert restored.one("resume", "t2", "--approve")["status"] == "resolved"
    assert [action["ticket"] for action in restored.rows("actions")] == ["t0", "t2"]
