import json

import pytest

from triage.intake.options import ReadOptions
from triage.intake.shop import orders_from, read_customers, read_orders
from triage.intake.statuses import normal_status
from triage.intake.survey import Survey
from triage.models import Line, Shipment, Unreadable

ADA = "ada@example.com"
SHOPIFY = (
    "Name,Email,Fulfillment Status,Fulfilled at,Currency,Subtotal,Shipping,Taxes,Total,"
    "Discount Amount,Lineitem quantity,Lineitem name,Lineitem price,Lineitem sku,"
    "Lineitem fulfillment status,Shipping Address1,Shipping City,Shipping Zip,Payment ID\n"
)


@pytest.fixture
def orders(save):
    def read(text, survey=None, **options):
        return list(read_orders(save("a.csv", text), ReadOptions(**options), survey))

    return read


def shopify(sums):
    return (
        f"{SHOPIFY}#1,{ADA},partial,2026-12-02,EUR,{sums},2,Cup,10.00,CUP,fulfilled,"
        f"1 Rue Haute,Lyon,'69001,rX\n#1,{ADA},,,,,,,,,1,Pot,30.00,POT,pending,,,,\n"
    )


def test_shopify_lines_address_and_shipment(orders):
    [order] = orders(shopify("50,5,0,55,0"))
    assert order.lines == (Line("Cup", 2, "CUP", 2000, 2), Line("Pot", 1, "POT", 3000, 0))
    assert (order.shipping, order.address) == (500, "1 Rue Haute, Lyon, 69001")
    assert order.shipments == (Shipment(shipped_at="2026-12-02T00:00:00Z"),)


@pytest.mark.parametrize(
    ("sums", "paid", "shipping"),
    [
        ("45,5,0,50,5", [1800, 2700], 500),  # a discount on the order
        ("50,5,10,65,0", [2400, 3600], 500),  # tax on top
        ("50,5,8.33,55,0", [2000, 3000], 500),  # tax included
        ("50,5,0,50,5", [2000, 3000], 0),  # free shipping
        ("50,5,0,58,0", [2000, 3000], 500),  # a tip
        ("49.99,0,0,49.99,0.01", [2000, 2999], 0),
    ],
)
def test_a_line_costs_what_was_paid_for_it(orders, sums, paid, shipping):
    [order] = orders(shopify(sums))
    assert ([line.paid for line in order.lines], order.shipping) == (paid, shipping)


@pytest.mark.parametrize(
    "table",
    [
        "order_id,email,order_total,item_name,item_quantity,item_total\n7,@,50,Cup,2,20\n7,@,50,Pot,1,30",
        "Order No,Email,Total,Product,Qty,Unit Price\n7,@,50,Cup,2,10\n7,,,Pot,1,30",
        "order,email,total,product,quantity,price\n7,@,20,Cup,2,10\n7,@,30,Pot,1,30",
        "order,email,product,quantity,line total\n7,@,Cup,2,20\n7,@,Pot,1,30",
        "id,email,total,item,qty,price\n" + "7,@,50,Cup,2,10\n7,@,50,Pot,1,30\n" * 2,
        "Order Number,Email (Billing),Order Total Amount,Item #,Item Name,Quantity (- Refund),"
        "Item Cost\n7,@,50,1,Cup,2,10\n7,@,50,2,Pot,1,30",
        "order_id,order_number,customer_email,order_total,line_item_1,line_item_2\n"
        "91,7,@,50,name:Cup|quantity:2|total:20.00,name:Pot|quantity:1|total:30.00",
        "id,email,total,line_items\n7,@,50,name:Cup|quantity:2|total:20;name:Pot|total:30",
        "id,email,total,Item 1 Name,Item 1 Quantity,Item 1 Price,Item 2 Name,Item 2 Price,"
        "Item 3 Name\n7,@,50,Cup,2,10,Pot,30,",
    ],
)
def test_any_shops_way_of_listing_items(orders, table):
    [order] = orders(table.replace("@", ADA) + "\n")
    assert (order.id, order.total, order.items) == ("7", 5000, "Cup; Pot")
    assert [(line.quantity, line.paid) for line in order.lines] == [(2, 2000), (1, 3000)]


def test_item_rows_that_disagree_on_the_total_are_reported(orders):
    found = orders(f"id,email,total,item\n7,{ADA},20,Cup\n7,{ADA},30,Pot\n")
    assert [type(it) for it in found] == [Unreadable, Unreadable]


def test_a_bad_detail_costs_only_itself(orders):
    said = []
    [order] = orders(f"id,email,total,shipping\n7,{ADA},20,Express\n", notify=said.append)
    assert order.shipping is None and "'shipping'" in said[0]


def test_lines_and_shipments_from_a_live_source():
    items = [{"title": "Cup", "quantity": 2, "price": "10.00", "id": 5}]
    parcel = {"tracking_number": "T1", "carrier": "DHL", "delivered_at": "2026-12-03"}
    row = {"order_id": 7, "email": ADA, "total": 20, "shipments": [parcel]}
    for lines in (items, json.dumps(items)):
        order = orders_from([row | {"line_items": lines}], "EUR")[0]
        assert order.lines == (Line("Cup", 2, paid=2000, id="5"),)
        assert (order.tracking, order.shipments[0].carrier) == ("T1", "DHL")
    joined = [row | {"item": name, "price": 10} for name in ("Cup", "Pot")]
    assert [order.items for order in orders_from(joined, "EUR")] == ["Cup; Pot"]


@pytest.mark.parametrize("column", ["refunded_total", "Total Refunds", "Order Refund Amount"])
@pytest.mark.parametrize("amount", ["4.00", "-4.00"])
def test_names_of_the_refunded_sum(orders, column, amount):
    assert orders(f"id,email,total,{column}\n7,{ADA},5,{amount}\n")[0].refunded == 400


@pytest.mark.parametrize(
    ("code", "status"),
    [
        ("wc-refunded", "refunded"),
        ("wc-on-hold", "on hold"),
        ("PARTIALLY_FULFILLED", "partially shipped"),
        ("AwaitingShipment", "processing"),
        ("Expédiée", "shipped"),
        ("being_engraved", "being engraved"),
        ("ST_07", None),
    ],
)
def test_statuses_are_plain_words(code, status):
    assert normal_status(code) == status


def test_stripes_id_is_the_payment(orders):
    paid, bare = orders(
        "id,Amount,Status,Description,Customer Email\n"
        f"ch_3Aaaaaaaaa,5,Failed,Order #7,{ADA}\nch_3Bbbbbbbbb,5,Paid,Order #7,{ADA}\n"
        f"py_3Ccccccccc,5,Paid,,{ADA}\n"
    )
    assert (paid.id, paid.payment_id) == ("#7", "ch_3Bbbbbbbbb")
    assert bare.id == bare.payment_id == "py_3Ccccccccc"


def test_the_survey_says_what_was_used_and_what_is_lacking(orders):
    survey = Survey()
    orders(shopify("50,5,0,55,0").replace("Taxes", "Refund Owed"), survey)
    used, ignored, refund, tracking, payment = survey.notices("orders")
    assert "Name as order_id" in used and ignored == "Columns ignored: Refund Owed."
    assert "--map refunded" in refund and "no tracking" in tracking and "Stripe" in payment


def test_a_customers_further_columns_are_kept(save):
    path = save("a.csv", f"Email,Plan,Renews On,Seats\n{ADA},Pro,2027-01-05,\n")
    [customer] = read_customers(path, ReadOptions())
    assert customer.extra == {"plan": "Pro", "renews_on": "2027-01-05"}


@pytest.mark.parametrize(
    "column", ["Refunded to date", "Total amount refunded", "refund_amt", "Amount returned"]
)
def test_the_refunded_sum_under_another_name(orders, column):
    [order] = orders(f"order_id,email,total,Refund reason,{column}\n1,{ADA},30,late,4\n")
    assert order.refunded == 400


@pytest.mark.parametrize("columns", ["Order ID,Order #", "id,name", "id,reference"])
def test_the_customers_number_wins_over_an_internal_id(orders, columns):
    [order] = orders(f"{columns},email,total\n880011,#1001,{ADA},30\n")
    assert (order.id, order.source_id, order.name) == ("#1001", "880011", None)


@pytest.mark.parametrize("column", ["id", "Transaction ID"])
def test_rows_of_items_may_have_ids_of_their_own(orders, column):
    rows = f"71,3001,{ADA},Lamp,40\n72,3001,{ADA},Mug,40\n"
    [order] = orders(f"{column},order_number,email,product,total\n{rows}")
    assert (order.items, order.total) == ("Lamp; Mug", 4000)
    assert order.source_id is order.payment_id is None
