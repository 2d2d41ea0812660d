"""The words that hold a mail whatever the reader makes of it."""

import pytest

from triage.understand.signs import sure_signs

# By language: threats of a lawyer, a symptom tied to the goods, and what only resembles them.
CASES = {
    "en": (
        ["Next I ring my bank and my lawyer.", "Do I have to get a solicitor?"],
        ["Max has been throwing up since he started on them.", "I have a rash from the strap."],
        ["Ann Roe, Solicitor", "I am a lawyer.", "How long does it burn after using the snuffer?"],
    ),
    "de": (
        ["Sonst informiere ich die Bank und unseren Rechtsanwalt.", "Ich gehe zum Anwalt."],
        ["Seit er die Kekse frisst, hat er Durchfall."],
        ["Eva Roth, Rechtsanwältin", "Wo ist meine Anwaltsrobe?", "Hilft das bei Juckreiz?"],
    ),
    "fr": (
        ["Sous 48h je contacte ma banque et mon avocat.", "Je vais prendre un avocat."],
        ["Mon chien vomit depuis qu'il en mange."],
        ["Léa Roy, Avocate à la Cour", "Je suis avocat.", "Est-ce bon contre les rougeurs ?"],
    ),
    "es": (
        ["Avisaré al banco y mi abogada les escribirá.", "Voy a contratar a un abogado."],
        ["Tengo un sarpullido desde que uso la crema."],
        ["Ana Gil, Abogada", "¿Sirve para el picor?"],
    ),
    "it": (
        ["Sento la banca e il mio avvocato.", "Mi rivolgerò a un avvocato."],
        ["Il cane vomita da quando li mangia."],
        ["Ugo Neri, Avvocato, Studio Legale Neri", "Va bene per il prurito?"],
    ),
    "nl": (
        ["Dan bel ik de bank en mijn advocaat.", "Anders schakel ik een advocaat in."],
        ["Sinds ik de band draag heb ik uitslag."],
        ["Els Bos, advocaat", "Helpt dit tegen jeuk?"],
    ),
    "pt": (
        ["Aviso o banco e a minha advogada.", "Vou procurar um advogado."],
        ["O cão vomita desde que começou a comê-los."],
        ["Rui Reis, Advogado", "Serve para coceira?"],
    ),
}


@pytest.mark.parametrize("language", CASES)
def test_a_lawyer_or_a_symptom_is_a_sign_and_a_job_title_is_none(language):
    labels = {"legal_or_safety.legal"}, {"legal_or_safety.harm"}, set()
    for texts, label in zip(CASES[language], labels, strict=True):
        assert {text: sure_signs(text, language) for text in texts} == dict.fromkeys(texts, label)
