import threading

from tests.home import finish
from tests.servers.endpoint import Endpoint, Reply

KIM = "kim@example.com"


def cancellation(home, endpoint):
    actions = f'[actions]\nkind = "http"\nurl = "{endpoint.url}"'
    home.configure("[policy]\nrefund_on_cancel = true", actions)
    home.orders({"order_id": "A-1001", "status": "processing"})
    assert len(home.ask("Please cancel my order", KIM, "t1")["plan"]) == 2


def assert_done_once_and_in_order(home, endpoint, tries):
    assert [request.json["action"] for request in endpoint.requests] == tries
    assert len({request.body for request in endpoint.requests}) == 2
    assert [row["status"] for row in home.rows("actions")] == ["done", "done"]
    assert len(home.outbox()) == 1


def test_a_plan_killed_during_each_step_goes_on_from_that_step(any_home):
    home, arrived = any_home, threading.Semaphore(0)

    def hang_on_the_first_try(request):
        is_first = [one.body for one in endpoint.requests].count(request.body) == 1
        if is_first:
            arrived.release()
        return Reply(delay=600 if is_first else 0)

    with Endpoint(hang_on_the_first_try) as endpoint:
        cancellation(home, endpoint)
        for command in (["resume", "t1", "--approve"], ["sync"]):
            process = home.fork(*command)
            assert arrived.acquire(timeout=180)
            process.kill()
            finish(process)
            assert home.outbox() == []
        home("sync")
    assert_done_once_and_in_order(home, endpoint, ["cancel_order"] * 2 + ["refund"] * 2)


def test_racing_reviewers_and_a_sync_run_each_step_once(any_home):
    home = any_home
    with Endpoint(Reply(delay=0.2)) as endpoint:
        cancellation(home, endpoint)
        racing = [home.fork("resume", "t1", "--approve") for _ in range(2)]
        while not endpoint.requests and racing[0].poll() is None:
            endpoint.closing.wait(0.02)
        home("sync")
        assert [finish(process).code for process in racing] == [0, 0]
    assert_done_once_and_in_order(home, endpoint, ["cancel_order", "refund"])
