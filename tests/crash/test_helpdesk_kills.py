"""A plan from Zendesk, carried out in Stripe, and killed as each of its writes takes effect."""

from tests.servers.stripe_billing import FakeBilling
from tests.servers.zendesk import FakeZendesk
from triage.domain.tickets import Request


def test_each_step_and_the_reply_happen_once(home):
    with FakeZendesk() as desk, FakeBilling() as stripe:
        home.configure(desk.toml, stripe.toml)
        home.env |= desk.env | stripe.env
        kim = stripe.add_customer("kim@example.com")
        stripe.add_charge(kim, 2900, invoice="INV-1001")
        subscription = stripe.add_subscription(kim)
        ticket = desk.open("Please refund INV-1001")
        home("sync")
        with home.service() as service:
            service.decider.decide(
                "zendesk-1", Request("approve", "sam", add="cancel_subscription")
            )
        writes = []

        def killing(route):
            def answer(request):
                reply = route(request)
                if request.method != "GET":
                    writes.append(request.path)
                    process.kill()
                    process.wait()
                return reply

            return answer

        desk.default, stripe.default = killing(desk.default), killing(stripe.default)
        for _ in range(3):
            stripe.expire_keys()
            process = home.fork("sync")
            process.communicate()
        home("sync")
    assert writes == ["/v1/refunds", f"/v1/subscriptions/{subscription['id']}", "/api/v2/tickets/1"]
    [reply] = desk.posted(ticket)
    assert "29.00" in reply and "will not renew" in reply
    assert [action["status"] for action in home.rows("actions")] == ["done", "done"]
