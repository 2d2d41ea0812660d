"""A real Dovecot on loopback, with TLS and one mailbox."""

import grp
import itertools
import os
import shutil
import signal
import socket
import subprocess
from datetime import datetime
from pathlib import Path

from tests.servers import programs
from tests.servers.certificates import write_certificates
from tests.servers.programs import HOST
from triage.connectors.mail import Imap

USER = "support@shop.example.com"
PASSWORD = "imap-s3cret-word"

_CONFIG = """
base_dir = {folder}/run
state_dir = {folder}/run
log_path = {folder}/log
protocols = imap
listen = {host}
default_internal_user = {user}
default_internal_group = {group}
default_login_user = {user}
first_valid_uid = 1
ssl_cert = <{key}
ssl_key = <{key}
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_location = maildir:{folder}/mail
mail_fsync = never
passdb {{
  driver = passwd-file
  args = {folder}/passwords
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {plain_port}
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


class Dovecot:
    """`port` speaks TLS and `plain_port` STARTTLS. The password also serves as OAuth2 token."""

    def __init__(self, password: str = PASSWORD):
        self.password = password
        self.env = {"TRIAGE_IMAP_PASSWORD": password}
        self._numbers = itertools.count(1)
        self._validities = itertools.count(1000)
        self._process = None

    def __enter__(self):
        self._program = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
        if not self._program:
            programs.missing("Dovecot is not installed (apt-get install dovecot-imapd).")
        self._folder = programs.server_folder("dovecot")
        self._mail = self._folder / "mail"
        try:
            self._configure()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._folder, ignore_errors=True)

    def start(self) -> None:
        log = self._folder / "log"
        with log.open("ab") as output:
            programs.hand_over(log)
            self._process = subprocess.Popen(
                [self._program, "-F", "-c", self._folder / "dovecot.conf"],
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                **programs.as_server_user(),
            )
        programs.wait_until(self._ready, self._process, log)

    def stop(self) -> None:
        if self._process is not None:
            # Its own process group: asked politely, Dovecot lets its children linger.
            os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            self._process = None
            (self._folder / "run" / "master.pid").unlink(missing_ok=True)

    def deliver(self, raw: bytes, arrived: datetime | None = None) -> Path:
        """Puts a message into INBOX, and returns its file until a client changes its flags."""
        draft = self._mail / "tmp" / f"{next(self._numbers):010}.test:2,"
        draft.write_bytes(raw)
        if arrived:
            os.utime(draft, (arrived.timestamp(),) * 2)
        return programs.hand_over(draft).rename(self._mail / "cur" / draft.name)

    def change_uidvalidity(self) -> None:
        """As when a mailbox is rebuilt: its messages are numbered afresh."""
        self.stop()  # a session that is ending would write the old index back
        for file in self._mail.glob("dovecot*"):
            file.unlink()
        uids = self._mail / "dovecot-uidlist"
        uids.write_text(f"3 V{next(self._validities)} N1\n")
        programs.hand_over(uids)
        self.start()

    def empty(self) -> None:
        for file in (self._mail / "cur").iterdir():
            file.unlink()

    def flags(self) -> list[str]:
        """Each message's Maildir flags, such as "S" for seen."""
        return [file.name.partition(":2,")[2] for file in sorted((self._mail / "cur").iterdir())]

    def settings(self, **changes) -> Imap:
        return Imap(**self._values() | changes)

    @property
    def toml(self) -> str:
        return programs.section("imap", self._values())

    def _values(self) -> dict:
        return {"host": HOST, "port": self.port, "user": USER, "ca_file": self.ca_file}

    def _configure(self) -> None:
        self.port = self.plain_port = programs.free_port()
        while self.plain_port == self.port:
            self.plain_port = programs.free_port()
        self.ca_file, key = write_certificates(self._folder)
        for name in ("cur", "new", "tmp"):
            (self._mail / name).mkdir(parents=True)
        # nodelay: a wrong password is refused at once.
        entry = f"{USER}:{{PLAIN}}{self.password}::::::nodelay=y\n"
        (self._folder / "passwords").write_text(entry, encoding="utf-8")
        user = programs.server_user()
        config = _CONFIG.format(
            folder=self._folder,
            host=HOST,
            port=self.port,
            plain_port=self.plain_port,
            user=user.pw_name,
            group=grp.getgrgid(user.pw_gid).gr_name,
            key=key,
        )
        (self._folder / "dovecot.conf").write_text(config)
        for path in self._folder.rglob("*"):
            programs.hand_over(path)

    def _ready(self) -> bool:
        try:
            with socket.create_connection((HOST, self.plain_port), timeout=10) as connection:
                return connection.recv(4) == b"* OK"
        except OSError:
            return False
