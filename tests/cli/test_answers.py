from tests.servers.endpoint import Reply
from tests.servers.llm import TOKENS, FakeLlm

PASSWORD = "How do I reset my password?"


def test_order_and_article_questions_get_one_reply_that_names_its_sources(home):
    ticket = home.ask(f"Where is order ORD-4471? {PASSWORD} Do you accept PayPal?")
    assert (ticket["status"], ticket["sources"]) == ("resolved", ["password", "payments"])
    assert "ORD-4471" in ticket["reply"] and len(home.outbox()) == 1


def test_one_unanswered_question_holds_the_ticket_with_a_partial_draft(home):
    ticket = home.ask(f"{PASSWORD} Do you sell kayaks?")
    assert (ticket["status"], ticket["proposal"], ticket["reply"]) == ("waiting", None, None)
    assert "password" in ticket["draft"] and "kayaks" in " ".join(ticket["reasons"])


def test_importing_again_follows_edits_and_removals(home):
    article = home.write("help/wrap.md", "# Gift wrapping\n\nGift wrapping costs 3 dollars.")
    home.write("help/hours.txt", "Our opening hours are 9 am to 5 pm.")
    question = "How much does gift wrapping cost?"
    for price in ("3 dollars", "4 dollars"):
        home.write("help/wrap.md", f"# Gift wrapping\n\nGift wrapping costs {price}.")
        home("import", "articles", article.parent)
        assert price in home.ask(question)["reply"]
    article.unlink()
    assert home.one("import", "articles", article.parent)["removed"] == 1
    assert home.ask(question)["status"] == home.ask(PASSWORD)["status"] == "waiting"


def with_llm(home, server):
    home.configure(f'[llm]\nurl = "{server.url}"\nmodel = "fake"')


def test_a_language_model_words_an_answer_and_sees_no_account(home):
    with FakeLlm() as server:
        with_llm(home, server)
        ticket = home.ask(PASSWORD)
        known = home.write("known.csv", f"text,article\n{PASSWORD},password\n")
        assert home.one("eval", known)["llm"]["tokens_per_answer"] == TOKENS
    assert "Happy to help." in ticket["reply"] and ticket["tokens"] == TOKENS
    assert ticket["from"] not in str(server.requests[0].json)


def test_an_invented_fact_or_a_failure_falls_back_to_the_plain_answer(home):
    plain = home.ask(PASSWORD)["reply"]
    with FakeLlm(*["Reset your password at https://evil.example."] * 2, Reply(500)) as server:
        with_llm(home, server)
        assert home.ask(PASSWORD)["reply"] == plain
        assert len(server.requests) == 2
        server.script(Reply(500))
        assert home.ask(PASSWORD)["reply"] == plain


def test_a_language_model_suggests_a_draft_and_decides_nothing(home):
    plain = home.ask("My order arrived broken.")
    with FakeLlm() as server:
        with_llm(home, server)
        ticket = home.ask("My order arrived broken.")
    assert ticket["draft"] and ticket["reply"] is None
    assert all(ticket[key] == plain[key] for key in ("status", "risk", "proposal", "reasons"))


def test_only_a_reply_to_a_question_is_remembered_and_never_beyond_the_demo_shop(home):
    home.ask("Do you sell kayaks?", ticket="kayak")
    home.ask("refund please", ticket="refund")
    assert "--reply" in home("resume", "refund", "--approve", "--remember", code=2).err
    assert "Not remembered" in home("resume", "refund", "--reply", "No.", "--remember").err
    for _ in range(2):
        home("resume", "kayak", "--reply", "We sell none.", "--remember")
        assert "We sell none." in home("answers").out
        home("answers", "remove", 1, 2, code=2)
        home("answers", "edit", 1, "--answer", " ", code=2)
        assert home.one("answers", "remove", 1) == {"removed": 1}
    home("resume", "kayak", "--reply", "We sell none.", "--remember")
    home.orders({"order_id": "A-1001"})
    assert home.rows("answers") == []


def test_an_answer_in_another_language_is_quoted_or_held_as_a_complete_draft(home):
    text = "# Zahlung\n\nSie können bei uns mit PayPal oder mit einer Kreditkarte bezahlen."
    home("import", "articles", home.write("help/zahlung.md", text).parent)
    quoted = home.ask("Can I pay with PayPal?", "kim@example.com")["reply"]
    assert "only in German" in quoted and "mit PayPal" in quoted
    home.configure('[articles]\nother_language = "hold"')
    held = home.ask("Can I pay with PayPal?", "lee@example.com")
    assert (held["status"], held["proposal"]["action"]) == ("waiting", "reply")
