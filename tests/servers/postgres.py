"""A real PostgreSQL on loopback: `with Postgres() as server: url = server.new_database()`."""

import itertools
import shutil
import signal
import subprocess
from pathlib import Path

from tests.servers import programs
from tests.servers.programs import HOST

USER = "triage"


def _binaries() -> Path:
    debian = sorted(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), key=lambda p: float(p.parts[4])
    )
    found = debian[-1] if debian else shutil.which("initdb")
    if not found:
        programs.missing("PostgreSQL is not installed (apt-get install postgresql).")
    return Path(found).resolve().parent


class Postgres:
    """With a `password` the server asks for it; the URLs never hold it."""

    def __init__(self, password: str | None = None, synced=False):
        self.password = password
        self._synced = synced
        self._numbers = itertools.count(1)
        self._process = None

    def __enter__(self):
        self._bin = _binaries()
        self._folder = programs.server_folder("postgres")
        self._data = self._folder / "data"
        try:
            self._create()
            self.port = programs.free_port()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        programs.end(self._process, signal.SIGQUIT)
        shutil.rmtree(self._folder, ignore_errors=True)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://{USER}@{HOST}:{self.port}/{database}"

    def new_database(self) -> str:
        import psycopg

        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url(), password=self.password, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self) -> None:
        if self._process is not None:
            return
        options = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "fsync": self._synced,  # the tests kill processes, not the machine
            "autovacuum": "off",  # it would keep visiting the database of every past test
            "shared_buffers": "32MB",
        }
        log = self._folder / "log"
        with log.open("ab") as output:
            self._process = subprocess.Popen(
                [self._bin / "postgres", "-D", self._data]
                + [f"--{name}={value}" for name, value in options.items()],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                **programs.as_server_user(),
            )
        programs.wait_until(self._ready, self._process, log)

    def stop(self) -> None:
        """Cuts off every client, and keeps the data."""
        programs.end(self._process, signal.SIGINT)
        self._process = None

    def restart(self) -> None:
        self.stop()
        self.start()

    def _create(self) -> None:
        command = [self._bin / "initdb", "-D", self._data, "-U", USER, "--no-sync"]
        command += ["--encoding=UTF8", "--locale=C", "--auth=trust"]
        if self.password:
            file = self._folder / "password"
            file.write_text(self.password)
            command[-1:] = ["--auth=scram-sha-256", f"--pwfile={programs.hand_over(file)}"]
        done = subprocess.run(
            command, cwd=self._folder, capture_output=True, text=True, **programs.as_server_user()
        )
        if done.returncode:
            raise RuntimeError(f"initdb failed:\n{done.stderr}")

    def _ready(self) -> bool:
        try:
            return "ready" in (self._data / "postmaster.pid").read_text().splitlines()[7]
        except (OSError, IndexError):
            return False
