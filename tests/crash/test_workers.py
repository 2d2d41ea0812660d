import os
import signal

import psycopg
import pytest

from tests.crash import crowd
from tests.crash.crowd import assert_each_worked_once, count, day_of
from tests.home import ROOT, Home, finish, wait_for
from tests.servers.postgres import Postgres
from triage.store import postgres

SIZE = 150  # six jobs


@pytest.fixture
def home(tmp_path, real_model, database_server):
    return Home(tmp_path, database_server.new_database())


def impatient():
    """If it freezes inside a transaction, the server ends that after 3 s in place of 20."""
    postgres._FROZEN_SECONDS = 3


def at_work(home, **options):
    """A worker with a job in hand, and more to come."""
    before, worker = crowd.worked(home), home.fork("worker", **options)
    wait_for(lambda: crowd.worked(home) > before)
    return worker


def miss_heartbeats(home):
    """Spares the test the seconds after which a silent worker counts as dead."""
    home.sql("UPDATE procrastinate_workers SET last_heartbeat = '2020-01-01'")


def stop_when_idle(home, *workers):
    wait_for(lambda: not count(home, "due = 1") and not count(home, table="procrastinate_jobs"))
    for worker in workers:
        worker.terminate()
    assert [finish(worker).code for worker in workers] == [0] * len(workers)


def test_a_ticket_and_its_job_commit_together(home):
    assert {row["status"] for row in home.rows("batch", day_of(home, 60))} == {"queued"}
    jobs = home.sql("SELECT args FROM procrastinate_jobs")
    assert sorted(seq for job in jobs for seq in job["args"]["tickets"]) == list(range(1, 61))
    home.sql("ALTER TABLE procrastinate_jobs ADD CHECK (false) NOT VALID")
    home("batch", home.tickets({"id": "late", "text": "Hello"}), code=1)
    assert count(home) == 60


def test_a_killed_workers_tickets_are_picked_up(home):
    home("batch", day_of(home, SIZE))
    killed = at_work(home)
    killed.kill()
    killed.wait()
    miss_heartbeats(home)
    stop_when_idle(home, home.fork("worker"), home.fork("worker"))
    home("sync")
    assert_each_worked_once(home, SIZE)


def test_a_frozen_worker_that_wakes_forks_nothing(home):
    home("batch", day_of(home, SIZE))
    frozen = at_work(home, prepare=impatient)
    frozen.send_signal(signal.SIGSTOP)
    miss_heartbeats(home)
    other = home.fork("worker")
    wait_for(lambda: crowd.worked(home) == SIZE)
    frozen.send_signal(signal.SIGCONT)
    stop_when_idle(home, frozen, other)
    home("sync")
    assert_each_worked_once(home, SIZE)


def freeze_on_taking_a_job():
    execute = psycopg.AsyncCursor.execute

    async def freezing(cursor, query, *args, **options):
        done = await execute(cursor, query, *args, **options)
        if "procrastinate_fetch_job" in str(query):
            os.kill(os.getpid(), signal.SIGSTOP)
        return done

    psycopg.AsyncCursor.execute = freezing


def test_a_worker_that_freezes_as_it_takes_a_job_does_not_keep_it(home):
    home("batch", day_of(home, 4))
    home.fork("worker", prepare=freeze_on_taking_a_job)
    wait_for(lambda: count(home, "status = 'doing'", "procrastinate_jobs"))
    miss_heartbeats(home)
    stop_when_idle(home, home.fork("worker"))
    assert crowd.worked(home) == 4


def test_a_worker_whose_job_was_taken_away_says_so_and_goes_on(home):
    home("batch", day_of(home, SIZE))
    worker = at_work(home)
    take = "DELETE FROM procrastinate_jobs WHERE status = 'doing' RETURNING id"
    wait_for(lambda: home.sql(take))
    wait_for(lambda: crowd.worked(home) == SIZE)
    worker.terminate()
    done = finish(worker)
    assert (done.code, "could not mark a job as finished" in done.err) == (0, True)
    home("sync")
    assert_each_worked_once(home, SIZE)


def test_sigterm_finishes_the_tickets_in_hand(home):
    home("batch", day_of(home, SIZE))
    worker = at_work(home)
    worker.terminate()
    assert finish(worker).code == 0
    assert count(home, "status = 'doing'", "procrastinate_jobs") == 0
    assert crowd.worked(home) < SIZE
    stop_when_idle(home, home.fork("worker"))
    assert_each_worked_once(home, SIZE)


def test_workers_outlive_a_restart_of_the_database(tmp_path, real_model):
    with Postgres() as server:
        home = Home(tmp_path, server.new_database())
        home("batch", day_of(home, SIZE))
        worker = at_work(home)
        server.restart()
        crowd.watcher.cache_clear()
        stop_when_idle(home, worker)
        home("sync")
        assert_each_worked_once(home, SIZE)


def test_a_ticket_that_keeps_killing_its_worker_goes_to_a_person(home):
    home.write(
        "deadly.py",
        "import os\n"
        "class Shop:\n"
        "    def __init__(self, *_, **__): pass\n"
        "    def orders(self, email): return os._exit(9) if email.startswith('c0') else []\n"
        "    def customer(self, email): return None\n",
    )
    home.env["PYTHONPATH"] = f"{home.folder}:{ROOT}"
    home("batch", day_of(home, 4))
    home.configure('[accounts]\nkind = "custom"\nfactory = "deadly:Shop"')
    worker = home.fork("worker")

    def is_all_worked():
        nonlocal worker
        if worker.poll() is not None:  # as a service manager would, without the wait for rescue
            miss_heartbeats(home)
            worker = home.fork("worker")
        return crowd.worked(home) == 4

    wait_for(is_all_worked)
    blamed = [t["id"] for t in home.rows("list") if "stopped a worker" in " ".join(t["reasons"])]
    assert blamed == ["t0"]


def test_a_running_worker_picks_up_articles_and_a_model_from_another_machine(home, tmp_path):
    elsewhere = Home(tmp_path / "elsewhere", home.env["TRIAGE_DATABASE"])
    elsewhere("batch", day_of(elsewhere, 2))
    worker = at_work(home)
    text = "# Gift wrapping\n\nWe gift wrap any order for 3 dollars. Tick gift wrap at checkout.\n"
    elsewhere("import", "articles", elsewhere.write("help/wrapping.md", text).parent)
    examples = elsewhere.write("own.csv", "text,label\nDo you offer gift wrap?,general_question\n")
    model = elsewhere.one("train", examples)["model"]
    elsewhere("batch", elsewhere.tickets({"id": "q", "text": "Do you offer gift wrapping?"}))
    stop_when_idle(home, worker)
    ticket = elsewhere.one("show", "q")
    assert (ticket["model"], ticket["sources"]) == (model, ["wrapping"])


def test_a_moved_home_resumes_its_paused_tickets_and_the_old_one_is_retired(home, tmp_path):
    url, old = home.env["TRIAGE_DATABASE"], Home(tmp_path / "old")
    old("batch", day_of(old, 6))
    old("resume", "t0", "--approve", "--amount", "30")
    before = old.rows("list"), old.rows("actions")
    assert old.one("move", url) == old.one("move", url) == {"tickets": 6}
    assert "has moved" in old("resume", "t2", "--approve", code=3).err
    assert (home.rows("list"), home.rows("actions")) == before
    assert home.one("resume", "t2", "--approve")["status"] == "resolved"
    assert home.ask(crowd.REFUND, crowd.customer(0))["proposal"]["amount"] == "70.00"
    assert len(home.rows("list", "--search", "refund")) == 4


def test_a_move_that_fails_leaves_the_old_home_in_use(home, tmp_path):
    old = Home(tmp_path / "old")
    old.ask("refund please", ticket="t1")
    home.sql("ALTER TABLE messages ADD CHECK (false)")
    old("move", home.env["TRIAGE_DATABASE"], code=1)
    assert old.one("resume", "t1", "--approve")["status"] == "resolved"
