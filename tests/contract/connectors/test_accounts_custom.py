import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from types import SimpleNamespace

import pytest

from triage.errors import BadInput, ServiceDown, ServiceError
from triage.models import Customer, Order

ADA = "ada@example.com"
ORDER = Order(
    "A1", ADA, 5120, "KWD", "shipped", 120, "Ada", "2026-12-01T09:00:00Z", "T", "Tea", "p"
)


@pytest.fixture
def shop(accounts, monkeypatch):
    def open_shop(connect=None, timeout=5, **methods):
        module = SimpleNamespace(connect=connect or (lambda options: SimpleNamespace(**methods)))
        monkeypatch.setitem(sys.modules, "my_shop", module)
        options = {"token": "s3cret"}
        return accounts("custom", factory="my_shop:connect", options=options, timeout=timeout)

    return open_shop


def test_values_and_mappings_are_both_checked(shop):
    rows = [ORDER, replace(ORDER, id="B1", email="bob@example.com")]
    source = shop(orders=lambda email: iter(rows), customer=lambda email: {"balance": "-1.50"})
    assert source.orders(ADA) == [ORDER]
    assert source.customer(ADA) == Customer(ADA, None, -150)


def test_it_is_made_once_at_first_use_and_kept_on_one_thread(shop):
    threads, given = [], []

    def note(*_):
        threads.append(threading.get_ident())
        return []

    def connect(options):
        given.append(options)
        note()
        return SimpleNamespace(orders=note, close=note)

    source = shop(connect)
    assert given == []
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(source.orders, [ADA] * 8)) == [[]] * 8
    assert source.customer(ADA) is None
    source.close()
    assert given == [{"token": "s3cret"}]
    assert threads == threads[:1] * 10


@pytest.mark.parametrize(
    "result", [None, "A1", [object()], [replace(ORDER, total=1.5)], [replace(ORDER, currency="?")]]
)
def test_invalid_results(shop, result):
    with pytest.raises(ServiceError, match=r"^Account source"):
        shop(orders=lambda email: result).orders(ADA)


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (RuntimeError("its own s3cret"), "RuntimeError at test_accounts_custom.py, line"),
        (SystemExit(1), "SystemExit at"),
        (ServiceError("The token s3cret has expired"), "The token *** has expired"),
    ],
)
def test_any_exception_is_a_service_error(shop, error, words):
    def fail(_):
        raise error

    for source in (lambda: shop(fail), lambda: shop(orders=fail)):
        with pytest.raises(ServiceError) as failure:
            source().check()
        assert words in str(failure.value)
        assert "s3cret" not in str(failure.value)


def test_a_connector_that_hangs_is_replaced(shop):
    release = threading.Event()
    source = shop(orders=lambda email: [ORDER] if email == ADA else release.wait(), timeout=0.5)
    with pytest.raises(ServiceDown, match=r"no answer in 0\.5 s"):
        source.orders("slow@example.com")
    assert source.orders(ADA) == [ORDER]
    release.set()


def test_a_factory_that_is_not_there(accounts):
    with pytest.raises(BadInput, match="my_module:my_function"):
        accounts("custom", factory="my_shop")
    with pytest.raises(ServiceDown, match="No module named 'absent_shop'"):
        accounts("custom", factory="absent_shop:connect").check()
