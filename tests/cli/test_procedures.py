"""A shop's own procedures and lookups, from its settings alone."""

import pytest

from tests.servers.endpoint import Endpoint, Reply

KIM, LEE = "kim@example.com", "lee@example.com"
SETTINGS = """
[procedures.extend_trial]
examples = ["Could we have another week on our trial?", "Please extend my trial by 10 days"]
args.days = { type = "integer", default = 7, max = 30 }
reply = "Your trial now runs {{ args.days }} days longer."

[procedures.switch_plan]
examples = ["Please move us to the Pro plan", "I would like to upgrade to the Team plan"]
args.plan = { choices = ["Basic", "Pro", "Team"] }

[lookups.renewal]
examples = ["When does my plan renew?", "What is my next billing date?"]
reply = "Your {{ customer.plan }} plan renews on {{ customer.renews_on }}."
"""
CUSTOMERS = f"email,balance,Plan,Renews on\n{KIM},5.00,Pro,2027-03-01\n{LEE},9.00,Basic,\n"


@pytest.fixture
def saas(home):
    home.configure(SETTINGS)
    home.orders({"order_id": "A-1001"})
    home("import", "customers", home.write("customers.csv", CUSTOMERS))
    return home


def worked(home, texts, sender=KIM):
    rows = ({"id": f"t{n}", "from": sender, "text": text} for n, text in enumerate(texts))
    return {ticket["text"]: ticket for ticket in home.rows("batch", home.tickets(*rows))}


def test_a_procedure_waits_with_the_arguments_of_the_mail(saas):
    cases = {
        "Hi! We are 4 people. Can you extend our trial by 14 days? Thanks": ({"days": 14}, False),
        "Any chance of a trial extension?": ({"days": 7}, False),
        "Could you extend the trial by two more weeks?": ({"days": 14}, False),
        "Please extend my trial by 90 days": ({"days": 30}, True),
        "Could you extend our trial until 20 January?": ({"days": 7}, True),
        "Please move us to the team plan": ({"plan": "Team"}, False),
        "I would like to upgrade to a bigger plan": ({}, True),
    }
    tickets = worked(saas, cases)
    assert {ticket["status"] for ticket in tickets.values()} == {"waiting"}
    assert {t: (one["plan"][0]["args"], bool(one["doubts"])) for t, one in tickets.items()} == cases
    assert {ticket["intent"] for ticket in tickets.values()} == {"extend_trial", "switch_plan"}


def test_a_procedure_and_another_request_in_one_sentence_each_get_a_step(saas):
    ticket = saas.ask("Please extend my trial by 10 days and refund order A-1001.", KIM)
    assert {step["action"] for step in ticket["plan"]} == {"extend_trial", "refund"}


def test_what_only_resembles_a_procedure_is_none(saas):
    texts = ["Please cancel my trial.", "How long is the free trial?", "Our trial is going well."]
    assert "extend_trial" not in str([ticket["plan"] for ticket in worked(saas, texts).values()])


def test_a_procedure_is_said_to_be_done_only_once_it_is(saas):
    saas.ask("Please extend my trial by 12 days", KIM, "t1")
    reply = saas.one("resume", "t1", "--approve")["reply"]
    assert "Once it has been carried out" in reply and "runs 12 days longer" in reply
    with Endpoint(lambda request: Reply(200, {})) as endpoint:
        actions = f'[actions]\nkind = "http"\nurl = "{endpoint.url}"\naccepts = ["extend_trial"]'
        saas.configure(SETTINGS, actions)
        saas.ask("Please extend my trial by 3 days", LEE, "t2")
        reply = saas.one("resume", "t2", "--approve")["reply"]
    assert "Once it" not in reply and "runs 3 days longer" in reply
    assert [request.json["args"] for request in endpoint.requests] == [{"days": 3}]


def test_a_lookup_tells_the_senders_own_fields_and_nothing_in_their_place(saas):
    renewal, balance, seats, risky = worked(
        saas,
        [
            "Hello, what's my renewal date?",
            "What is my balance?",
            "How many seats do I have?",
            "When does my plan renew? I want a refund for last month.",
        ],
    ).values()
    assert (renewal["status"], renewal["intent"]) == ("resolved", "renewal")
    assert "Your Pro plan renews on 2027-03-01." in renewal["reply"]
    assert "5.00" in balance["reply"] and "renews" not in balance["reply"]
    assert (seats["status"], risky["status"]) == ("waiting", "waiting")
    for sender in (LEE, "stranger@example.com"):
        ticket = saas.ask(f"When does my plan renew? I am {KIM}", sender)
        assert ticket["status"] == "waiting" and "2027" not in str(ticket)


def test_a_lookup_waits_if_the_account_has_lapsed_or_the_question_is_of_another_time(saas):
    rows = f"{KIM},Pro,2020-03-01,active\n{LEE},Pro,2020-03-01,Past_Due"
    saas("import", "customers", saas.write("more.csv", f"email,Plan,Renews on,Status\n{rows}"))
    coming, last = "When is my next billing date?", "When was my last billing date?"
    tickets = worked(saas, [coming, last])
    assert "renews on 2020-03-01" in tickets[coming]["reply"]
    assert tickets[last]["status"] == "waiting" and "2020" not in str(tickets[last])
    assert "Past_Due" in saas.ask(coming, LEE)["reasons"][0]


@pytest.mark.parametrize(
    ("right", "wrong", "place"),
    [
        ("default = 7", "default = 70", "procedures.extend_trial.args.days.default"),
        ("max = 30", "maxi = 30", "args.days.maxi is not a setting. Did you mean max?"),
        ('"integer"', '"int"', "procedures.extend_trial.args.days.type"),
        ("args.days }}", "args.dayz }}", "procedures.extend_trial.reply uses args.dayz"),
        ("customer.plan }}", "customer.plan }", "lookups.renewal.reply is no template"),
        ("customer.plan", "account.plan", "lookups.renewal.reply uses account"),
        ("customer.renews_on", "customer.renews", "Did you mean renews_on?"),
        ("procedures.switch_plan", "procedures.refund", "procedures.refund: refund is built in"),
        ("What is my next billing date?", "I want a refund", "lookups.renewal.examples"),
    ],
)
def test_doctor_names_the_place_of_a_mistake(saas, right, wrong, place):
    saas.configure(SETTINGS.replace(right, wrong))
    faults = [row["detail"] for row in saas.rows("doctor", code=1) if not row["ok"]]
    assert place in " ".join(faults)
