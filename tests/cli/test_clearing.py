"""Clearing an inbox: sums as they are typed, what replies say, and what is left to do."""

from decimal import Decimal

import pytest

from tests.home import mail
from triage.errors import BadInput
from triage.intake.amounts import typed_amount
from triage.intake.mail import read_mail
from triage.intake.options import ReadOptions

KIM = "kim@example.com"
ORDERS = """order_id,email,Billing Name,total,currency,status,refunded,Lineitem name,Lineitem price
A-1001,kim@example.com,Kim Tran,70.00,GBP,{0},{1},Glass Vase,40.00
A-1001,kim@example.com,Kim Tran,70.00,GBP,{0},{1},Wool Blanket,30.00
"""


def load(home, status="processing", refunded=0):
    home("import", "orders", home.write("orders.csv", ORDERS.format(status, refunded)))


def test_importing_only_customers_says_that_decisions_are_practice(home):
    said = home("import", "customers", home.write("c.csv", f"email,name\n{KIM},Kim\n")).err
    assert "only practice" in " ".join(said.split()) and "articles" in said
    assert "articles" in home("actions").err


def test_goods_to_take_off_stay_on_the_to_do_list_after_their_refund_is_confirmed(home):
    load(home)
    home.ask("Please refund the vase.", KIM, "t1")
    assert "goods off A-1001" in " ".join(home("resume", "t1", "--approve").err.split())
    load(home, refunded=40)
    left = home.one("actions", "--todo")
    assert left["status"] == "done" and "By hand: take" in home("actions", "--todo").out
    home("actions", "done", left["key"])
    assert home.rows("actions", "--todo") == []

    load(home, "delivered", 40)
    home.ask("Please refund the blanket.", KIM, "t2")
    home("resume", "t2", "--approve")
    assert home.one("actions", "--todo")["by_hand"] is None


def test_a_to_do_with_no_order_names_the_customer(home):
    load(home)
    home.ask("Please cancel my subscription.", KIM, "t1")
    home("resume", "t1", "--approve")
    assert KIM in home("actions", "--todo").out


def test_a_refusal_names_the_order_only_if_the_request_was_about_it(home):
    load(home)
    home.ask("Please delete my account and all the data you hold on me.", KIM, "t1")
    home.ask("Please refund the vase.", KIM, "t2")
    data, refund = (home.one("resume", name, "--reject")["reply"] for name in ("t1", "t2"))
    assert "A-1001" not in data and "A-1001" in refund


def test_a_sum_is_taken_with_the_orders_sign_and_no_other(home):
    load(home)
    home.ask("Please refund the vase.", KIM, "t1")
    assert "is in GBP" in home("resume", "t1", "--approve", "--amount", "€2.75", code=2).err
    home("resume", "t1", "--approve", "--amount", "£2.75")
    home("resume", "t1", "--approve", "--amount", "2,75")
    home("resume", "t1", "--approve", "--amount", "$2.75", code=3)
    assert home.one("actions")["amount"] == "2.75"


@pytest.mark.parametrize("typed", ["1200,5", " 1,200.50 ", "1.200,50 €", "usd 1200.50", "1 200,50"])
def test_spellings_of_a_sum(typed):
    assert typed_amount(typed)["amount"] == Decimal("1200.50")


@pytest.mark.parametrize(
    "typed", ["1,250", "-5", "(5)", "£0", "1e3", "50p", "10%", "2 75", "", "nan"]
)
def test_a_sum_that_could_be_misread_is_refused(typed):
    with pytest.raises(BadInput):
        typed_amount(typed)


def test_a_help_answer_greets_by_the_records_name_else_the_mails(home):
    load(home)
    home.write("help/hours.md", "# The shop\n## Opening hours\nWe open at nine on weekdays.")
    home("import", "articles", home.folder / "help")
    for sender, name in ((f"kt <{KIM}>", "Kim Tran"), ("Lee Ash <lee@example.com>", "Lee Ash")):
        path = home.write("a.eml", mail("What are your opening hours?", sender))
        assert home.one("batch", path)["reply"].startswith(f"Hello {name},")


@pytest.mark.parametrize(
    ("shown", "name"),
    [
        ("=?utf-8?q?Zo=C3=AB_O'Neil-Ash?=", "Zoë O'Neil-Ash"),
        ('"Kim J. Tran"', "Kim J. Tran"),
        *((other, None) for other in ("", "kim", f'"{KIM}"', "Visit prizes.example", "Call 0113")),
    ],
)
def test_only_a_name_is_taken_from_a_mails_sender(shown, name):
    assert read_mail(mail("Hello", f"{shown} <{KIM}>"), ReadOptions()).name == name
