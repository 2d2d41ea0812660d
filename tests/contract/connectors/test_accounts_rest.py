import pytest

from tests.servers.endpoint import Endpoint, Reply
from triage.connectors import breaker
from triage.errors import BadInput, ServiceDown, ServiceError
from triage.models import Customer, Order

ADA = "ada+shop@example.com"
BARE = {"order_id": "A1", "total": 19.99}
ROW = BARE | {"email": ADA}
ADAS = [Order("A1", ADA, 1999, "USD")]


@pytest.fixture
def shop(accounts, endpoint):
    return lambda path="/orders/{email}", **more: accounts(
        "rest", orders_url=endpoint.url + path, customer_url=endpoint.url + "/c/{email}", **more
    )


@pytest.mark.parametrize(
    "body",
    [
        [ROW],
        [ROW, ROW],
        [BARE],
        {"orders": [ROW]},
        {"data": [ROW]},
        {"email": ADA, "orders": [BARE]},
        [ROW, {"email": "bob@example.com", "total": "invalid"}, BARE | {"email": None}],
    ],
)
def test_orders(shop, endpoint, monkeypatch, body):
    monkeypatch.setenv("TRIAGE_ACCOUNTS_SECRET", "s3cret")
    endpoint.script(Reply(200, body))
    assert shop().orders(ADA) == ADAS
    [request] = endpoint.requests
    assert request.path == "/orders/ada%2Bshop%40example.com"
    assert request.headers["Authorization"] == "Bearer s3cret"


def test_customers_have_exact_decimals_and_404_means_none(shop, endpoint):
    endpoint.script(Reply(200, '{"customer": {"name": "Ada", "balance": 9007199254740.93}}'))
    endpoint.script(Reply(200, {"email": "bob@example.com", "name": "Bob"}), 404, 404)
    source = shop()
    assert source.customer(ADA) == Customer(ADA, "Ada", 900719925474093)
    assert source.customer(ADA) is None
    assert source.customer(ADA) is None
    assert source.orders(ADA) == []


@pytest.mark.parametrize(
    ("path", "email", "body"),
    [
        ("/orders?unknown={email}", ADA, [BARE]),
        ("/orders/{email}", "x/../bob@example.com", [BARE]),
        ("/orders/{email}", ADA, [BARE, ROW | {"email": "bob@example.com"}]),
        ("/orders/{email}", ADA, [BARE | {"buyer": {"mail": "bob@example.com"}}]),
    ],
)
def test_a_row_that_may_be_anothers_is_never_given_out(shop, endpoint, path, email, body):
    endpoint.script(Reply(200, body))
    with pytest.raises(ServiceError, match="no email column"):
        shop(path).orders(email)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Reply(200, "<html>"), "not answer with JSON"),
        (Reply(200, "[" * 100_000), "not answer with JSON"),
        (Reply(200, {"error": "oops"}), "not answer with a list"),
        (Reply(200, [1]), "not named columns"),
        (Reply(200, [ROW | {"total": "s3cret"}]), "invalid"),
        (Reply(200, [ROW | {"total": float("nan")}]), "invalid"),
        (Reply(200, [ROW, ROW | {"total": 1}]), "differ in total"),
        (Reply(200, [ROW] * 1001), "over 1000 rows"),
        (Reply(200, b" " * 6_000_000), "over 5,000,000 bytes"),
        (Reply(302, headers={"Location": "/login"}), "redirects"),
        (Reply(401, "Bad token s3cret"), "HTTP 401"),
    ],
)
def test_invalid_replies(shop, endpoint, monkeypatch, reply, words):
    monkeypatch.setenv("TRIAGE_ACCOUNTS_SECRET", "s3cret")
    endpoint.script(reply)
    with pytest.raises(ServiceError, match=f"^Account source: .*{words}") as failure:
        shop().orders(ADA)
    assert "s3cret" not in str(failure.value)
    assert len(endpoint.requests) == 1


def test_an_error_object_is_no_customer(shop, endpoint):
    endpoint.script(Reply(200, {"error": "oops"}))
    with pytest.raises(ServiceError, match="no email, name or balance"):
        shop().customer(ADA)


def test_a_source_that_is_down_is_left_alone_for_30_seconds(shop, endpoint, monkeypatch):
    def fails(lookup):
        with pytest.raises(ServiceDown, match="HTTP 503"):
            lookup(ADA)
        return len(endpoint.requests)

    source = shop()
    endpoint.script(503, 503, 503, 503, Reply(200, [ROW]))
    monkeypatch.setattr(breaker, "monotonic", lambda: 0)
    assert [fails(source.orders) for _ in range(4)] == [1, 2, 3, 3]
    assert fails(source.customer) == 3
    monkeypatch.setattr(breaker, "monotonic", lambda: 31)
    assert [fails(source.orders) for _ in range(2)] == [4, 4]
    monkeypatch.setattr(breaker, "monotonic", lambda: 62)
    assert source.orders(ADA) == ADAS


def test_one_lookup_that_is_down_is_left_alone_while_the_other_goes_on(shop, endpoint):
    endpoint.default = lambda request: Reply(503 if request.path.startswith("/c/") else 200, [ROW])
    source = shop()
    for _ in range(5):
        assert source.orders(ADA) == ADAS
        with pytest.raises(ServiceDown):
            source.customer(ADA)
    assert len(endpoint.requests) == 5 + 3


def test_a_500_counts_once_for_each_customer(shop, endpoint):
    endpoint.default = Reply(500)
    source = shop()
    for name in "aaaabcd":
        with pytest.raises(ServiceError):
            source.orders(f"{name}@example.com")
    assert len(endpoint.requests) == 6


@pytest.mark.parametrize("url", [None, "https://shop.invalid/orders", "https://{email}/{email}"])
def test_bad_settings(accounts, url):
    with pytest.raises(BadInput, match="orders_url must"):
        accounts("rest", orders_url=url)


@pytest.mark.parametrize(
    ("more", "headers"),
    [
        ({}, {"Link": '</first>; rel="prev", <?page=2>; rel="next"'}),
        ({"next": "/orders/ada%2Bshop%40example.com?page=2"}, {}),
        ({"links": {"next": "?page=2"}}, {}),
        ({"meta": {"next_page": 2}}, {}),
    ],
)
def test_further_pages_are_followed(shop, endpoint, more, headers):
    last = {"results": [BARE | {"order_id": "A2"}], "next": None}
    endpoint.script(Reply(200, {"data": [BARE], **more}, headers), Reply(200, last))
    assert [order.id for order in shop().orders(ADA)] == ["A1", "A2"]
    assert endpoint.requests[1].path == "/orders/ada%2Bshop%40example.com?page=2"


@pytest.mark.parametrize(
    ("more", "then", "cause"),
    [
        ({"next": "?page=2"}, [404], "HTTP 404"),
        ({"next": "?page=2"}, [], "over 50 pages"),
        ({"next": "/orders?page=2"}, [], "another host or customer"),
        ({"next": "c3Vyc29y"}, [], "no link"),
        ({"has_more": True}, [], "no link"),
    ],
)
def test_a_list_that_cannot_be_finished_is_no_list(shop, endpoint, more, then, cause):
    endpoint.default = Reply(200, {"data": [BARE], **more})
    endpoint.script(endpoint.default, *then)
    with pytest.raises(ServiceError, match=cause):
        shop().orders(ADA)


def test_the_token_is_not_taken_to_another_server(shop, endpoint):
    with Endpoint() as other:
        endpoint.script(Reply(200, {"data": [ROW], "next": f"{other.url}/orders/{ADA}"}))
        with pytest.raises(ServiceError, match="another host"):
            shop().orders(ADA)
        assert other.requests == []
