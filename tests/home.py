"""A home to run commands in: inside the test's process, or as real processes."""

import csv
import email
import email.policy
import json
import os
import subprocess
import sys
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import typer.testing

from tests.forked import Forked
from triage.cli.main import build
from triage.service.api import Service

ROOT = Path(__file__).parent.parent
MAIL = ROOT / "tests" / "data" / "mail"
SHOP = '[shop]\naddress = "support@shop.example.com"\n'
ORDER_COLUMNS = [
    "order_id",
    "email",
    "total",
    "status",
    "refunded",
    "currency",
    "placed_at",
    "tracking",
    "items",
    "payment_id",
]

# Typer would otherwise read each command's signature again for every call.
_build = cache(build)
typer.testing._get_command = cache(typer.main.get_command)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


class Home:
    def __init__(self, folder: Path, database: str | None = None):
        self.folder = folder
        self.path = folder / "home"
        self.env = {"TRIAGE_HOME": str(self.path), "COLUMNS": "80"}
        if database:
            self.env["TRIAGE_DATABASE"] = database

    def __call__(self, *args, code=0, stdin=None) -> Result:
        args = list(map(str, args))
        only = None if args[0].startswith("-") else args[0]
        done = typer.testing.CliRunner().invoke(
            _build(only), args, env=self.env, input=stdin, catch_exceptions=False
        )
        assert code is None or done.exit_code == code, done.output
        return Result(done.exit_code, done.stdout, done.stderr)

    def rows(self, *args, code=0):
        return self(*args, "--json", code=code).rows

    def one(self, *args, code=0):
        [row] = self.rows(*args, code=code)
        return row

    def ask(self, text, sender=None, ticket=None, code=0):
        options = [*(["--from", sender] if sender else []), *(["--id", ticket] if ticket else [])]
        return self.one("run", text, *options, code=code)

    def configure(self, *sections):
        self.path.mkdir(exist_ok=True, parents=True)
        (self.path / "triage.toml").write_text("\n".join(sections))

    def write(self, name, content) -> Path:
        """A file that its writer finished with long ago."""
        path = self.folder / name
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        os.utime(path, (time.time() - 3600,) * 2)
        return path

    def tickets(self, *rows, name="tickets.jsonl") -> Path:
        return self.write(name, "".join(json.dumps(row) + "\n" for row in rows))

    def orders(self, *rows):
        usual = {"email": "kim@example.com", "total": "100.00", "status": "delivered"}
        path = self.write("orders.csv", "")
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, ORDER_COLUMNS)
            writer.writeheader()
            writer.writerows(usual | row for row in rows)
        self("import", "orders", self.write("orders.csv", path.read_bytes()))

    def outbox(self):
        paths = sorted(self.path.glob("outbox/*"))
        return [
            email.message_from_bytes(p.read_bytes(), policy=email.policy.default) for p in paths
        ]

    @contextmanager
    def app(self):
        with self.service() as service:
            yield service.app

    @contextmanager
    def service(self):
        earlier = os.environ.copy()
        os.environ.update(self.env)
        try:
            with closing(Service(self.path, print)) as service:
                yield service
        finally:
            os.environ.clear()
            os.environ.update(earlier)

    def sql(self, query, *params):
        with self.app() as app, app.store.write():
            return app.store.database.rows(query, params)

    def start(self, *args, **options) -> subprocess.Popen:
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        command = [sys.executable, "-m", "triage", *map(str, args)]
        options = pipes | {"env": os.environ | self.env} | options
        return subprocess.Popen(command, text=True, **options)

    def fork(self, *args, **options) -> Forked:
        """Like `start`, without the seconds of start-up."""
        return Forked(self, *args, **options)

    def process(self, *args, **options) -> Result:
        return finish(self.start(*args, **options))


def finish(process) -> Result:
    out, err = process.communicate(timeout=300)
    assert "Traceback" not in (err or ""), err
    return Result(process.returncode, out, err)


def wait_for(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def mail(body, sender="kim@example.com", subject="Hello", **headers):
    lines = {"From": sender, "To": "support@shop.example.com", "Subject": subject}
    lines |= {name.replace("_", "-"): value for name, value in headers.items()}
    return (
        "".join(f"{name}: {value}\r\n" for name, value in lines.items()) + f"\r\n{body}\r\n"
    ).encode()
