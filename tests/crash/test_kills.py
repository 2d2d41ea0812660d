import random
import resource
import signal
from functools import partial

import pytest

from tests.crash import crowd
from tests.crash.crowd import assert_each_worked_once, count, day_of, kill_soon_after
from tests.home import SHOP, finish, mail, wait_for
from tests.servers.dovecot import Dovecot
from tests.servers.smtp import SmtpServer
from tests.servers.stripe import FakeStripe
from triage.domain.tickets import Request
from triage.service import work


def test_a_batch_killed_again_and_again_loses_and_repeats_nothing(home):
    file, chance = day_of(home, 400), random.Random(1)
    kill_soon_after(home.fork("batch", file), lambda: count(home), chance, 0.02)
    for _ in range(5):
        before = crowd.worked(home)
        batch = home.fork("batch", file)
        kill_soon_after(batch, lambda: crowd.worked(home) > before, chance, 0.2)  # noqa: B023
    assert finish(home.fork("batch", file)).code == 0
    assert_each_worked_once(home, 400)


def test_a_killed_resume_is_finished_by_the_next_command_and_pays_once(any_home):
    home, chance = any_home, random.Random(2)
    crowd.open_shop(home, 8)
    for n in range(8):
        home.ask(crowd.REFUND, crowd.customer(n), f"t{n}")
        resume = home.fork("resume", f"t{n}", "--approve")
        if n < 2:  # most likely before its decision
            kill_soon_after(resume, lambda: True, chance, 0.03)
        else:
            kill_soon_after(resume, lambda: count(home, table="decisions") > n, chance, 0.01)  # noqa: B023
        assert home.one("resume", f"t{n}", "--approve")["status"] == "resolved"
    assert [action["ticket"] for action in home.rows("actions")] == [f"t{n}" for n in range(8)]
    assert len(home.outbox()) == 8


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_batch_stops_and_sync_finishes_it(home, stop):
    batch = home.fork("batch", day_of(home, 200))
    wait_for(lambda: crowd.worked(home))
    batch.send_signal(stop)
    assert finish(batch).code in (130, -signal.SIGTERM)
    assert crowd.worked(home) < 200
    home("sync")
    assert_each_worked_once(home, 200)


class Interrupted:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def interrupt_in_a_finalizer():
    advance = work.advance

    def once(*args):
        work.advance = advance
        Interrupted()
        return advance(*args)

    work.advance = once


def test_ctrl_c_in_a_finalizer_still_stops_the_batch(home):
    batch = home.fork("batch", day_of(home, 200), prepare=interrupt_in_a_finalizer)
    assert finish(batch).code == 130
    assert crowd.worked(home) < 200


@pytest.mark.parametrize("room", [300_000, 900_000])
def test_a_full_disk_is_named_and_the_next_run_finishes(home, room):
    file = day_of(home, 400)
    home("batch", "--dry-run", home.tickets({"text": "Hello"}, name="fills-the-cache.jsonl"))

    fill_the_disk = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (room, room))
    full = finish(home.fork("batch", file, prepare=fill_the_disk))
    assert full.code == 1 and "disk" in full.err.splitlines()[-1]
    home("batch", file)
    assert_each_worked_once(home, 400)


def test_a_hundred_refunds_survive_killed_syncs_and_dropped_answers(home):
    chance = random.Random(3)
    crowd.open_shop(home, 100)
    with Dovecot() as imap, SmtpServer() as smtp, FakeStripe(drop_rate=0.3, seed=3) as stripe:
        home.configure(SHOP, imap.toml, smtp.toml, stripe.toml)
        home.env |= imap.env | stripe.env
        home("sync")
        for n in range(100):
            stripe.add_payment(f"pi_{n}", 10000)
            imap.deliver(mail(crowd.REFUND, crowd.customer(n), Message_ID=f"<{n}@example.com>"))
        kills = 0

        def sync_killed_after(progress):
            nonlocal kills
            before, kills = progress(), kills + 1
            kill_soon_after(home.fork("sync"), lambda: progress() > before + 15, chance, 0.05)
            for letter in smtp.received:
                assert stripe.refunded(f"pi_{letter.recipients[0][1:-12]}") == 10000

        while count(home) < 100:
            sync_killed_after(lambda: count(home))
        home("sync")
        with home.service() as service:
            for ticket in home.rows("pending"):
                service.decider.decide(ticket["id"], Request("approve", "lead"))
        while count(home, "status = 'sent'", "outbox") < 100:
            home.sql("UPDATE actions SET next_try = ''")
            stripe.expire_keys()
            sync_killed_after(lambda: len(stripe.refunds) + len(smtp.received))
            assert kills < 60
    assert [stripe.refunded(f"pi_{n}") for n in range(100)] == [10000] * 100
    assert len(stripe.refunds) == count(home, "status = 'resolved'") == 100
    # A kill between the server's "250" and our commit repeats a mail, under the same Message-ID.
    assert len({letter.message["Message-ID"] for letter in smtp.received}) == 100
    assert len(smtp.received) <= 100 + kills
    threads = {letter.message["In-Reply-To"] for letter in smtp.received}
    assert threads == {f"<{n}@example.com>" for n in range(100)}
