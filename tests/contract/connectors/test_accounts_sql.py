import sqlite3
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from tests.servers.postgres import Postgres
from triage.connectors.accounts import AccountSource
from triage.connectors.accounts.postgres import connection_options
from triage.errors import BadInput, ServiceDown, ServiceError
from triage.models import Customer, Order

ADA = "ada@example.com"
ORDERS = "SELECT * FROM orders WHERE lower(email) = :email"
ADAS = [Order("A1", ADA, 1999, "USD", placed_at="2026-12-01T09:00:00Z")]
SHOP = """
CREATE TABLE orders (order_id text, email text, total numeric(10, 2), placed_at timestamptz);
INSERT INTO orders VALUES
    ('A1', 'Ada@Example.com', 19.99, '2026-12-01T09:00:00Z'),
    ('B1', 'o''brien@example.com', 5, NULL),
    ('C1', 'broken@example.com', NULL, NULL),
    ('GUEST', NULL, 7, NULL);
CREATE TABLE customers (email text, name text, balance numeric(10, 2));
INSERT INTO customers VALUES ('ada@example.com', 'Ada', 1200.50);
"""


@pytest.fixture(scope="module")
def postgres():
    with Postgres(password="pg-s3cret") as server:
        server.shop = server.new_database()
        with psycopg.connect(server.shop, password=server.password) as connection:
            connection.execute(SHOP)
        yield server


@pytest.fixture
def postgres_url(postgres, monkeypatch):
    monkeypatch.setenv("TRIAGE_ACCOUNTS_SECRET", postgres.password)
    return postgres.shop


@pytest.fixture
def sqlite_url(tmp_path):
    file = tmp_path / "the shop?.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(SHOP)
    return str(file)


@pytest.fixture(params=["sqlite_url", "postgres_url"])
def shop(request, accounts):
    url = request.getfixturevalue(request.param)
    return lambda query=ORDERS, **more: accounts("sql", url=url, orders_query=query, **more)


def test_orders_and_customers_from_many_threads(shop):
    source = shop(customer_query="SELECT name, balance FROM customers WHERE email = :email")
    source.check()
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(source.orders, [ADA] * 12)) == [ADAS] * 12
    assert source.customer(ADA) == Customer(ADA, "Ada", 120050)
    assert source.customer("bob@example.com") is None
    assert shop().customer(ADA) is None


def test_the_address_is_a_parameter_and_the_rest_is_left_alone(shop):
    source = shop(f"{ORDERS} AND order_id LIKE '%1' AND ':email' = ':' || 'email' -- it's :email")
    assert [order.id for order in source.orders("o'brien@example.com")] == ["B1"]
    assert source.orders("'or'1'='1'--@example.com") == []


def test_rows_of_others_and_of_nobody_are_dropped(shop):
    assert shop(f"{ORDERS} OR 1 = 1").orders(ADA) == ADAS


@pytest.mark.parametrize("where", ["lower(email) LIKE :email", "email = :email OR total = 5"])
def test_a_loose_query_must_return_the_email(shop, where):
    with pytest.raises(ServiceError, match="no email column"):
        shop(f"SELECT order_id, total FROM orders WHERE {where}").orders(ADA)


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM orders WHERE lower(email) = :email RETURNING *",
        f"COMMIT; DELETE FROM orders; {ORDERS}",
    ],
)
def test_nothing_can_be_written(shop, query):
    with pytest.raises(ServiceError, match=r"read-?only|one statement|multiple commands"):
        shop(query).orders(ADA)
    assert shop().orders(ADA) == ADAS


def test_an_endless_query_is_stopped(shop):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
    with pytest.raises(ServiceDown, match=r"no answer in 0\.2 s"):
        shop(f"{ORDERS} AND total < ({endless})", timeout=0.2).orders(ADA)


def test_one_customers_bad_row_stops_nobody_else(shop):
    source = shop()
    for _ in range(5):
        with pytest.raises(ServiceError, match="a row of the orders is invalid"):
            source.orders("broken@example.com")
    assert source.orders(ADA) == ADAS


def test_check_finds_a_wrong_query(shop):
    with pytest.raises(ServiceDown, match="absent"):
        shop("SELECT * FROM absent WHERE email = :email").check()


def test_a_missing_sqlite_file_is_not_created(accounts, tmp_path):
    with pytest.raises(ServiceDown, match="unable to open"):
        accounts("sql", url=str(tmp_path / "absent.db"), orders_query=ORDERS).check()
    assert not (tmp_path / "absent.db").exists()


def test_postgres_is_reconnected_to(accounts, postgres, postgres_url):
    source = accounts("sql", url=postgres_url, orders_query=f"{ORDERS}::text")
    source.check()
    postgres.restart()
    assert source.orders(ADA) == ADAS
    postgres.stop()
    try:
        with pytest.raises(ServiceDown, match="PostgreSQL: connection"):
            source.orders(ADA)
    finally:
        postgres.start()
    assert source.orders(ADA) == ADAS


@pytest.mark.parametrize("password", ["wrong-s3cret", "s3cret%zz"])
def test_a_password_in_the_url_is_not_repeated(accounts, postgres, password):
    url = postgres.shop.replace("@", f":{password}@")
    with pytest.raises(ServiceDown, match=r"authentication failed|not a valid") as failure:
        accounts("sql", url=url, orders_query=ORDERS).check()
    assert "s3cret" not in str(failure.value)


def test_postgres_on_another_machine_needs_verified_tls_unless_waived():
    def mode(url, **settings):
        return connection_options(AccountSource("sql", url, **settings), None).get("sslmode")

    assert mode("postgresql://db.invalid/shop?sslmode=require") == "verify-full"
    assert mode("postgresql://db.invalid/shop", security="none") is None
    assert mode("postgresql://127.0.0.1/shop") is None
    assert mode("postgresql://127.0.0.1/shop", ca_file="ca.pem") == "verify-full"


@pytest.mark.parametrize(
    ("url", "query", "words"),
    [
        ("shop.db", None, "uses :email"),
        ("shop.db", "SELECT * FROM orders WHERE email = ':email'", "uses :email"),
        ("mysql://u:s3cret@db.invalid/shop", ORDERS, "a SQLite file or a postgresql://"),
        ("postgresql://127.0.0.1/shop", ORDERS, r"support-triage\[postgres\]"),
    ],
)
def test_bad_settings(accounts, monkeypatch, url, query, words):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(BadInput, match=words):
        accounts("sql", url=url, orders_query=query)
