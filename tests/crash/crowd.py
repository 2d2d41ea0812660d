"""Many customers with one order each, and the checks that nothing was lost or done twice."""

import time
from collections import Counter
from contextlib import closing
from functools import cache

from tests.home import wait_for
from triage.app import DATABASE_FILE, open_postgres, open_sqlite

REFUND, STATUS = "Please refund my order", "Where is my order?"


def customer(number):
    return f"c{number}@example.com"


def open_shop(home, size):
    home.orders(
        *(
            {"order_id": f"A-{n:04}", "email": customer(n), "tracking": f"T{n}X"}
            | {"payment_id": f"pi_{n}"}
            for n in range(size)
        )
    )


def day_of(home, size):
    """Even customers ask for a refund, and odd ones where their order is."""
    open_shop(home, size)
    return home.tickets(
        *(
            {"id": f"t{n}", "from": customer(n), "text": STATUS if n % 2 else REFUND}
            for n in range(size)
        )
    )


@cache
def watcher(url):
    """One connection for all the polling, since each new one costs the server a process."""
    return open_postgres(url)


def count(home, where="TRUE", table="tickets"):
    query = f"SELECT count(*) FROM {table} WHERE {where}"
    if url := home.env.get("TRIAGE_DATABASE"):
        return watcher(url).value(query)
    with closing(open_sqlite(home.path / DATABASE_FILE)) as database:
        return database.value(query)


def worked(home):
    return count(home, "status != 'queued'")


def kill_soon_after(process, condition, chance, within):
    wait_for(lambda: process.poll() is not None or condition())
    time.sleep(chance.uniform(0, within))
    process.kill()
    assert "Traceback" not in process.communicate()[1]


def assert_each_worked_once(home, size):
    statuses = {ticket["id"]: ticket["status"] for ticket in home.rows("list")}
    assert statuses == {f"t{n}": "resolved" if n % 2 else "waiting" for n in range(size)}
    events = Counter(row["event"] for row in home.sql("SELECT event FROM history"))
    assert (events["received"], events["classify"], events["respond"]) == (size, size, size // 2)
    threads = home.sql("SELECT count(*) AS kept FROM checkpoints GROUP BY thread_id")
    assert [row["kept"] for row in threads] == [1] * size
    letters = home.outbox()
    assert sorted(letter["To"] for letter in letters) == sorted(map(customer, range(1, size, 2)))
    assert all(f"T{letter['To'][1:-12]}X" in letter.get_content() for letter in letters)
