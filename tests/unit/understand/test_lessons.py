from triage.domain.understanding import Ask
from triage.understand.built_in import Signals
from triage.understand.shop.lessons import prior_of, routine_labels, taught

TEXT = "Could you do that for me?"


def ask(intent, confidence):
    return Ask(intent=intent, kind=None, text=TEXT, confidence=confidence, start=0, end=len(TEXT))


def test_only_an_example_nearby_lifts_the_readers_doubt():
    found = Signals("", risky=[ask("unknown", 0.1)], routine=[ask("general_question", 0.9)])
    routine = routine_labels([])
    assert taught(TEXT, found, prior_of(found), routine).risky
    assert not taught(TEXT, found, {"general_question": 0.9}, routine).risky
