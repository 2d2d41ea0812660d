import csv

import pytest

from triage.catalog.intents import BUILT_IN
from triage.understand.training import corpus

OWN = {
    "engraving": [
        "Can you engrave a name on it?", "I'd like my initials engraved", "add an engraving",
        "What fonts can be engraved?", "engrave our wedding date inside the ring",
        "Please etch a short message on the back",
    ],
    "sharpening": [
        "Can you sharpen my knife?", "The blade needs sharpening", "book a sharpening service",
        "Do you hone old blades?", "my scissors are blunt, can you sharpen them",
        "I'd like my chisels reground",
    ],
}  # fmt: skip
ENGRAVE = "Could you engrave my daughter's name?"


@pytest.fixture
def history(home):
    rows = [f'"{text}",{label}' for label, texts in OWN.items() for text in texts]
    return home.write("history.csv", "\n".join(["text,label", *rows, ""]))


def test_own_intents_are_learnt_wait_and_can_be_undone(home, history):
    before = home.ask(ENGRAVE)
    report = home("train", history, "--replace").out
    after = home.ask(ENGRAVE)
    assert "Cross-validated" in report and after["model"] in report
    assert (after["intent"], after["status"]) == ("engraving", "waiting")
    home("train", "--undo")
    assert home.ask(ENGRAVE)["model"] == before["model"] != after["model"]
    home("train", "--undo", code=3)


def test_the_built_in_risk_check_stays_whatever_is_trained(home, history):
    home.configure('[classifier]\nroutine_intents = ["engraving", "sharpening"]')
    home("import", "articles", home.write("help/engraving.md", "We engrave any name.").parent)
    home("train", history, "--replace")
    assert home.ask("Can you engrave a name?")["sources"] == ["engraving"]
    risky = home.ask("Can you engrave a name? Also I want my money back for the last order.")
    assert risky["status"] == "waiting" and "refund" in " ".join(risky["reasons"])


def test_a_reviewers_correction_joins_the_next_training(home):
    home.ask(ENGRAVE, ticket="t1")
    home("resume", "t1", "--close", "--intent", "engraving")
    trained = home.one("train", "--miss-rate", "0.02")
    assert trained["examples"] == 1 and 0 < trained["threshold"] < 1
    assert home.ask(ENGRAVE)["intent"] == "engraving"
    assert home.ask("refund please")["intent"] == "refund_request"


def test_a_model_whose_encoder_is_gone_holds_every_ticket(home, history):
    home("train", history, "--replace")
    home.configure('[classifier]\nmodel = "none"')
    assert "can't be used" in home.ask("Thank you!")["reasons"][-1]


def test_eval_scores_intents_thresholds_and_searches_against_known_answers(home):
    known = home.write(
        "known.csv",
        "text,label,article\n"
        "refund please,refund_request,\n"
        "Where is my order?,order_status,\n"
        "Where is my parcel?,cancel_order,\n"
        "How do I reset my password?,general_question,password\n",
    )
    result = home.one("eval", known)
    assert (result["accuracy"], result["missed"]["count"], result["missed"]["of"]) == (0.75, 1, 2)
    assert result["confusions"] == [{"label": "cancel_order", "intent": "order_status", "count": 1}]
    assert [result["search"][way]["top1"] for way in ("keyword", "vector", "combined")] == [1] * 3
    report = home("eval", known).out
    assert "█" in report and max(map(len, report.splitlines())) <= 80


def test_training_on_a_few_of_a_shops_mails_does_not_lower_its_automation(home):
    mails = [mail for mail in corpus.load(held_out=True) if mail.language == "en"]
    labelled = [(mail.text, {label.partition(".")[0] for label in mail.labels}) for mail in mails]
    rows = [
        (text, *labels) for text, labels in labelled if len(labels) == 1 and labels <= {*BUILT_IN}
    ]
    for name, part in (("past.csv", rows[::4][:70]), ("new.csv", rows[1::3])):
        with (home.folder / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("text", "label"), *part])
    before = home.one("eval", home.folder / "new.csv")
    assert home.one("train", home.folder / "past.csv")["examples"] == 70
    after = home.one("eval", home.folder / "new.csv")
    assert after["automated"]["count"] >= before["automated"]["count"] > 30
    assert after["missed"]["count"] <= before["missed"]["count"]
