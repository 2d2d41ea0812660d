"""Times whole processes in turn. docs/performance.md has the method and the results."""

import argparse
import compileall
import itertools
import shutil
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path
from statistics import median

from tests.bench.processes import python, triage
from tests.bench.workload import Workload
from tests.home import ROOT
from tests.servers.postgres import Postgres
from triage.app import App

ROUNDS = 3
YARDSTICKS = ("keywords", "reader")


class Bench:
    def __init__(self, data, folder):
        self.work, self._folder, self._numbers = Workload(data, folder), folder, itertools.count()
        self._filled = self._new_path()
        self.work.fill(self._filled, 3000)
        triage(self.home(), "run", "Fill the cache of models")

    def _new_path(self):
        return self._folder / str(next(self._numbers))

    def home(self):
        return shutil.copytree(self._filled, self._new_path())

    def yardstick(self, kind, tickets):
        database = self._new_path()
        return python("tests.bench.baseline", kind, tickets, database).seconds, database

    def short(self, count=3000):
        self._batch(self.work.tickets(count), count, self._filled)

    def mails(self):
        shop = self._new_path()
        tickets, count = self.work.inbox(shop)
        triage(shutil.copytree(shop, self._new_path()), "batch", tickets)  # fills the cache
        self._batch(tickets, count, shop)

    def _batch(self, tickets, count, shop):
        seconds, databases = defaultdict(list), {}
        for _ in range(ROUNDS):
            for kind in YARDSTICKS:
                taken, databases[kind] = self.yardstick(kind, tickets)
                seconds[kind].append(taken)
            home = shutil.copytree(shop, self._new_path())
            run = triage(home, "batch", tickets, watch_memory=True)
            seconds["triage batch"].append(run.seconds)
        for name, taken in seconds.items():
            ratio = median(seconds["keywords"]) / median(taken)
            _row(name, f"{count / median(taken):.0f} tickets/s", f"{ratio:.2f}x")
        grown, plain_size = _size(home) - _size(shop), _size(databases["keywords"])
        _row("memory", f"{run.megabytes:.0f} MB")
        _row(
            "disk", f"{grown / count / 1000:.1f} KB", f"keywords {plain_size / count / 1000:.1f} KB"
        )

    def start(self):
        one, home, seconds = self.work.tickets(1), self.home(), defaultdict(list)
        triage(home, "batch", self.work.tickets(60))
        asking = ["run", "refund please", "--from", "customer0@example.com"]
        for _ in range(9):
            seconds["keywords"].append(self.yardstick("keywords", one)[0])
            for command in (asking, ["pending"], ["show", "t0"], ["sync"]):
                seconds[command[0]].append(triage(home, *command).seconds)
        for name, taken in seconds.items():
            _row(
                name,
                f"{median(taken):.2f} s",
                f"{median(taken) / median(seconds['keywords']):.2f}x",
            )

    def busy(self):
        home = self.home()
        triage(home, "batch", self.work.tickets(60))
        waiting = [t["id"] for t in triage(home, "pending", "--json").lines]

        def resumes():
            return [triage(home, "resume", waiting.pop(), "--close").seconds for _ in range(5)]

        idle = resumes()
        with _started(home, "batch", self.work.tickets(10_000), "--prefix", "more-") as batch:
            busy = resumes()
            batch.terminate()
        _row("resume, idle", f"{median(idle):.2f} s")
        _row("resume, in a batch", f"{median(busy):.2f} s", f"slowest {max(busy):.2f} s")

    def scale(self):
        for count in (10_000, 100_000):
            home = self._new_path()
            self.work.fill(home, count)
            run = triage(home, "batch", self.work.tickets(count), watch_memory=True)
            _row(
                f"{count:,}", f"{run.seconds / count * 1000:.2f} ms each", f"{run.megabytes:.0f} MB"
            )
        empty = self.home()
        triage(empty, "batch", self.work.tickets(1))
        for command in (["pending"], ["show", "t0"], ["list", "--search", "order"], ["stats"]):
            times = [[triage(h, *command).seconds for h in (empty, home)] for _ in range(7)]
            few, many = map(median, zip(*times, strict=True))
            _row(" ".join(command), f"{many:.2f} s", f"{many / few:.2f}x a home of one ticket")

    def workers(self, count=3000):
        tickets, rates = self.work.tickets(count), defaultdict(list)
        with Postgres(synced=True) as server:
            for _, workers in itertools.product(range(ROUNDS), (1, 2)):
                home = self._new_path()
                home.mkdir()
                (home / "triage.toml").write_text(f'database = "{server.new_database()}"')
                self.work.fill(home, count)
                triage(home, "batch", tickets)
                rates[workers].append(count / _drain(home, workers))
        for workers, rate in rates.items():
            ratio = median(rate) / median(rates[1])
            _row(f"{workers} of them", f"{median(rate):.0f} tickets/s", f"{ratio:.2f}x")


def _started(home, *arguments):
    command = [sys.executable, "-m", "triage", "--home", home, *arguments]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    return subprocess.Popen(command, **quiet)


def _drain(home, workers):
    started, running = time.monotonic(), [_started(home, "worker") for _ in range(workers)]
    try:
        with closing(App(home, print)) as app:
            while app.store.tickets.due(1):
                assert all(worker.poll() is None for worker in running), "a worker stopped"
                time.sleep(0.1)
        return time.monotonic() - started
    finally:
        for worker in running:
            worker.terminate()
            worker.wait()


def _size(path):
    return sum(file.stat().st_size for file in [path, *path.rglob("*")] if file.is_file())


def _row(name, figure, comparison=""):
    print(f"  {name:24}{figure:18}{comparison}".rstrip(), flush=True)


def main():
    parts = ("short", "mails", "start", "busy", "workers", "scale")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="the folder of evaluation sets")
    parser.add_argument("only", nargs="*", help=f"any of: {', '.join(parts)}")
    asked = parser.parse_args()
    if set(asked.only) - set(parts):
        parser.error(f"the parts are {', '.join(parts)}")
    compileall.compile_dir(ROOT / "triage", quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(asked.data, Path(folder))
        for part in asked.only or parts:
            print(part, flush=True)
            getattr(bench, part)()


if __name__ == "__main__":
    main()
