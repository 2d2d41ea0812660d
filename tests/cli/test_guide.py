"""`init` in a real pseudo-terminal."""

import subprocess
import sys
import tomllib
from datetime import UTC, datetime, timedelta

from tests.cli.terminal import Terminal
from tests.home import mail
from tests.servers.dovecot import USER, Dovecot
from tests.servers.smtp import SmtpServer
from tests.servers.woocommerce import FakeWooCommerce

KIM = "kim@example.com"


def answer(terminal, *pairs):
    for question, typed in pairs:
        terminal.see(question)
        terminal.send(f"{typed}\n")


def settings(home):
    return tomllib.loads((home.path / "triage.toml").read_text())


def test_a_shop_and_a_mailbox_are_checked_and_tried_and_the_cron_line_works(home):
    with FakeWooCommerce() as shop, Dovecot() as imap, SmtpServer() as smtp:
        shop.add_order(1001, KIM)
        imap.deliver(mail("Please cancel my order"), datetime.now(UTC) - timedelta(days=2))
        home.configure("# mine", imap.toml)  # for its certificate
        right = home.write("right", shop.env["TRIAGE_WOOCOMMERCE_SECRET"])
        with Terminal(home, "init") as terminal:
            answer(
                terminal,
                ("Its name", 'Oak & "Ash"'),
                ("replies come from", "support"),
                ("is not an e-mail address", USER),
                ("[USD]", ""),
                ("sent back to", ""),
                ("Where are your orders", "woo"),
                ("Its address", f"{shop.url}/shop/"),
                ("Consumer key", "ck_1"),
                ("holds the secret", home.write("wrong", "cs_wrong")),
                ("What now", ""),
                ("/shop/]", ""),
                ("[ck_1]", ""),
                ("/wrong]", right),
                ("its refund too? [Y/n]", ""),
                *((question, "") for question in ("order ships", "the door", "help articles")),
                *((question, "") for question in ("IMAP server", "Security", "Port", "User")),
                ("holds the password", imap.password),
                ("no such file", home.write("password", imap.password)),
                ("SMTP server", "127.0.0.1"),
                ("[starttls]", "none"),
                ("usual one:", smtp.settings().port),
                ("- for none", "-"),
                ("wait for a person? [Y/n]", "n"),
                ("[mailbox]", ""),
            )
            assert terminal.end() == 0
        lines = terminal.raw.decode().splitlines()
        assert any("waiting" in line and "cancel_order" in line for line in lines)
        assert not home.rows("list") and not smtp.received and imap.flags() == [""]
        written = (home.path / "triage.toml").read_text()
        assert written.startswith("# mine") and "s3cret" not in written

        [command] = [line.split(maxsplit=5)[5] for line in lines if line.startswith("*/5 ")]
        cron = {"PATH": "/usr/bin:/bin", "PYTHONPATH": ":".join(sys.path)}
        subprocess.run(command, shell=True, env=cron, check=True)
        imap.deliver(mail("Where is my order?"))
        assert [ticket["status"] for ticket in home.rows("sync")] == ["resolved"]
        assert 'Oak & "Ash"' in smtp.received[0].message.get_content()


def test_a_file_of_orders_is_imported_and_a_second_run_keeps_the_answers(home):
    orders = home.write("my orders.csv", f"order_id,email,total,status\nA-1001,{KIM},10,shipped\n")
    with Terminal(home, "init") as terminal:
        answer(
            terminal,
            ("Its name", "Oak"),
            ("replies come from", ""),
            ("[USD]", "eur"),
            ("sent back to", "4 Mill Lane, Leeds"),
            ("Where are your orders", "file"),
            ("file of orders", "missing.csv"),
            ("There is no file", f"'{orders}'"),
            ("its refund too? [y/N]", "y"),
            ("order ships", "two"),
            ("in digits", "1 to 2"),
            ("the door", "3-5"),
            *((question, "") for question in ("help articles", "IMAP", "SMTP")),
            ("a person? [y/N]", "y"),
            ("[message]", ""),
            ("[Where is my order?]", ""),
            ("customer's address", KIM),
        )
        assert terminal.end() == 0 and b"A-1001 has shipped" in terminal.raw
    before = settings(home)
    assert before["shop"]["return_address"] == "4 Mill Lane, Leeds"
    assert before["delivery"] == {"handling_days": 2, "transit_days": [3, 5]}
    assert before["policy"] == {"refund_on_cancel": True, "draft_only": True}
    with Terminal(home, "init") as terminal:
        terminal.see("[Oak]")
        terminal.type("\n" * 12)
        terminal.see("What shall it try")
        assert terminal.end("\x03") == 130
    assert settings(home) == before
    assert home.ask("Please refund my order", KIM)["proposal"]["currency"] == "EUR"
