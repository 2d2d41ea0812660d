from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from tests.unit.intake.reading import Save, workbook
from triage.errors import BadInput
from triage.intake.options import ReadOptions
from triage.intake.shop import customer_from, orders_from, read_customers, read_orders
from triage.models import Customer, Order, Unreadable

ADA = "ada@example.com"


def orders(path: Path, **options: Any) -> list[Any]:
    return list(read_orders(path, ReadOptions(**options)))


def totals(save: Save, *amounts: str, column: str = "total", **options: Any) -> list[Any]:
    rows = "".join(f"{at};{ADA};{amount}\n" for at, amount in enumerate(amounts))
    found = orders(save("a.csv", f"order_id;email;{column}\n{rows}"), **options)
    return [(it.total, it.currency) if isinstance(it, Order) else it.cause for it in found]


@pytest.mark.parametrize(
    ("amount", "minor", "currency"),
    [
        ("1234.5", 123450, "USD"),
        ("$1,234.50", 123450, "USD"),
        ("1.234,50 €", 123450, "EUR"),
        ("1\u202f234,50 eur", 123450, "EUR"),
        ("CHF 1'234.50", 123450, "CHF"),
        ("₹1,23,456.50", 12345650, "INR"),
        ("£.99", 99, "GBP"),
        ("12,- €", 1200, "EUR"),
        ("$5 CAD", 500, "CAD"),
        ("1,234,567 JPY", 1234567, "JPY"),
        ("0.125 KWD", 125, "KWD"),
        ("1.2345E+03", 123450, "USD"),
        ("１２", 1200, "USD"),
    ],
)
def test_amount_spellings(save: Save, amount: str, minor: int, currency: str) -> None:
    assert totals(save, amount) == [(minor, currency)]


@pytest.mark.parametrize(
    "amount",
    [
        "",
        "n/a",
        "#REF!",
        "inf",
        "about 5",
        "5k",
        "12 50",
        "1,2,3",
        "-5",
        "(5.00)",
        "1.2345",
        "1e99",
    ],
)
def test_what_is_no_total_is_reported(save: Save, amount: str) -> None:
    [cause] = totals(save, amount)
    assert "'total'" in cause


def test_a_doubtful_amount_is_settled_by_its_column_or_the_option(save: Save) -> None:
    assert totals(save, "1.234", "12,50")[0] == (123400, "USD")
    assert totals(save, "1,234", "12.50")[0] == (123400, "USD")
    assert totals(save, "1.230", decimal="point") == [(123, "USD")]
    assert "--decimal" in totals(save, "12,50", decimal="point")[0]
    for amounts in (["1,234", "12"], ["1,234", "12,50", "12.50"]):
        with pytest.raises(BadInput, match=r"'total'.*--decimal"):
            totals(save, *amounts)


def test_currencies_are_never_guessed(save: Save) -> None:
    assert totals(save, "$5", currency="CAD") == [(500, "CAD")]
    assert "--currency" in totals(save, "$5", currency="EUR")[0]
    assert totals(save, "5", column="Total (€)") == [(500, "EUR")]
    assert "disagree" in totals(save, "£5", column="total_eur")[0]
    assert totals(save, "1250", column="total_cents") == [(1250, "USD")]


def test_an_unquoted_comma_in_an_amount_is_reported(save: Save) -> None:
    for header in ("order_id,email,total", "order_id,email,total,notes"):
        [bad] = orders(save("a.csv", f"{header}\n1,{ADA},12,50{',' * ('notes' in header)}\n"))
        assert isinstance(bad, Unreadable) and "cells" in bad.cause


def test_spreadsheet_numbers(save: Save) -> None:
    rows: list[list[object]] = [
        ["Order No.", "Email", "Total", "Tracking"],
        [7, ADA, 0.1 + 0.2, 357962501027],
    ]
    [order] = orders(save("a.xlsx", workbook({"C2": "#,##0.00 [$€-407]"}, Data=rows)))
    assert order == Order("7", ADA, 30, "EUR", tracking="357962501027")


@pytest.mark.parametrize("tracking", ["357962501027.0", "357,962,501,027", "'357962501027"])
def test_a_tracking_number_that_was_taken_for_a_quantity(save: Save, tracking: str) -> None:
    [order] = orders(save("a.csv", f"id;email;total;tracking\n1;{ADA};5;{tracking}\n"))
    assert order.tracking == "357962501027"


def test_refunds(save: Save) -> None:
    rows = f"id,email,total,refunded,status\n1,{ADA},5,,Refunded\n2,{ADA},5,,\n3,{ADA},5,6,\n"
    bad, whole, unknown = orders(save("a.csv", rows))
    assert (whole.refunded, whole.status) == (500, "refunded")
    assert unknown == Order("2", ADA, 500, "USD")
    assert (bad.line, "'refunded'" in bad.cause) == (4, True)


def test_rows_of_one_order_must_agree(save: Save) -> None:
    rows = f"id,email,total\n1,{ADA},5\n2,{ADA},7\n1,{ADA},6\n2,{ADA},7.00\n"
    first, second, order = orders(save("a.csv", rows))
    assert (first.line, second.line, order.id) == (2, 4, "2")
    assert "differ in total" in first.cause


def test_shopify(save: Save) -> None:
    path = save(
        "orders_export.csv",
        "Name,Email,Financial Status,Fulfillment Status,Currency,Total,Created at,Lineitem name,"
        "Billing Name,Cancelled at,Refunded Amount,Outstanding Balance,Id\n"
        f"#1001,{ADA},paid,fulfilled,EUR,30.00,2025-10-07 09:50:26 +0200,Lamp,Ada,,0.00,0.00,55\n"
        f"#1001,{ADA},,,,,2025-10-07 09:50:26 +0200,Bulb,,,,,\n"
        f"#1002,{ADA},refunded,unfulfilled,EUR,9.00,,Mug,Ada,2025-10-08,,0.00,56\n"
        f"#1003,{ADA},paid,unfulfilled,EUR,9.00,,Mug,Ada,,0.00,0.00,57\n",
    )
    first, second, third = orders(path)
    placed = "2025-10-07T07:50:26Z"
    assert replace(first, lines=()) == Order(
        "#1001", ADA, 3000, "EUR", "shipped", 0, "Ada", placed, None, "Lamp; Bulb", source_id="55"
    )
    assert (second.status, second.refunded, third.status) == ("cancelled", 900, "processing")
    [customer] = read_customers(path, ReadOptions())
    assert replace(customer, extra={}) == Customer(ADA, "Ada", None, "EUR")


def test_customers(save: Save) -> None:
    rows = (
        f"Email,First Name,Last Name,Balance\n{ADA},Ada,Byron,\n{ADA},,,(5.00)\n"
        "bo@example.com,,,1\nbo@example.com,,,2\n"
    )
    ada, *conflict = read_customers(save("a.csv", rows), ReadOptions())
    assert ada == Customer(ADA, "Ada Byron", -500)
    assert [type(record) for record in conflict] == [Unreadable, Unreadable]


def test_rows_of_a_live_source() -> None:
    row = {
        "order_id": 7,
        "email": "ADA@example.com",
        "total": Decimal("12.500"),
        "refunded": 0.1,
        "placed_at": datetime(2026, 12, 14, tzinfo=UTC),
        "items": ["Lamp", "Bulb"],
        "tracking": None,
    }
    assert orders_from([row], "EUR")[0] == Order(
        "7", ADA, 1250, "EUR", refunded=10, placed_at="2026-12-14T00:00:00Z", items="Lamp; Bulb"
    )
    assert customer_from({"email": ADA, "balance": "3"}, "JPY") == Customer(ADA, None, 3, "JPY")
    assert orders_from([row | {"total": "12.500"}], "KWD")[0].total == 12500
    for total in (None, True, float("inf"), Decimal("NaN"), "1,234", [1]):
        with pytest.raises(BadInput, match="total"):
            orders_from([row | {"total": total}], "EUR")[0]
