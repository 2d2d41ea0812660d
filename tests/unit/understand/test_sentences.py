import pytest

from triage.languages.sentences import sentences


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("She would like an L. The scarf suits her.", 2),
        ("Necesito la talla S. El gorro me gusta.", 2),
        ("It was sent to Jo M. Lane last week.", 1),
        ("Bonjour, je suis M. Petit.", 1),
    ],
)
def test_a_size_ends_a_sentence_and_an_initial_does_not(text, count):
    assert len(sentences(text)) == count
