import pytest

from tests.unit.knowledge.centres import multilingual
from triage.connectors.draft_check import fault
from triage.languages import supported
from triage.languages.claims import claims, english

SOURCES = [
    "Express shipping costs $14.95 and takes 1 to 2 business days. We refund returns within 30 "
    "days. Gift cards can't be returned.",
    "Your order ORD-4471 has been shipped.",
]
FAITHFUL = {
    "de": "Vielen Dank für Ihre Frage. Der Expressversand kostet 14,95 $ und dauert ein bis zwei "
    "Werktage. Ihre Bestellung ORD-4471 wurde versandt.",
    "es": "Gracias por su pregunta. El envío exprés cuesta 14,95 $ y tarda de 1 a 2 días hábiles. "
    "Su pedido ORD-4471 ha sido enviado.",
    "fr": "Merci pour votre question. La livraison express coûte 14,95\u00a0$ et prend 1 à 2 jours "
    "ouvrés. Votre commande ORD-4471 a été expédiée.",
    "it": "Grazie per la domanda. La spedizione express costa 14,95 $ e richiede da 1 a 2 giorni "
    "lavorativi. Il suo ordine ORD-4471 è stato spedito.",
    "nl": "Bedankt voor uw vraag. Expresverzending kost $ 14,95 en duurt 1 tot 2 werkdagen. Uw "
    "bestelling ORD-4471 is verzonden.",
    "pt": "Obrigado pela sua pergunta. O envio expresso custa 14,95 $ e demora 1 a 2 dias úteis. A "
    "sua encomenda ORD-4471 foi enviada.",
}
INVENTED = [
    ("de", "Ihre Erstattung ist unterwegs.", "was sent"),
    ("de", "Wir haben Ihre Bestellung soeben storniert.", "was cancelled"),
    ("de", "Wir schicken Ihnen einen Ersatz.", "promises"),
    ("de", "Wir erstatten Rücksendungen innerhalb von sechzig Tagen.", "60 is not"),
    ("de", "Der Expressversand kostet 14,95 €.", "14.95 (€) is not"),
    ("de", "Geschenkkarten können zurückgegeben werden.", "the opposite"),
    ("de", "Unsere Pfannen halten ein Leben lang.", "not from the sources"),
    ("de", "Your refund has been sent.", "not all in German"),
    ("es", "Su reembolso está en camino.", "was sent"),
    ("es", "Ya cancelamos su pedido.", "was cancelled"),
    ("es", "Reembolsamos las devoluciones en 30 semanas.", "30 (week) is not"),
    ("fr", "Votre remboursement a été effectué.", "was done"),
    ("fr", "Nous avons annulé votre commande.", "was cancelled"),
    ("fr", "Nous vous enverrons un remplacement.", "promises"),
    ("it", "Il suo rimborso è in arrivo.", "was sent"),
    ("it", "Abbiamo rimborsato il suo ordine.", "was refunded"),
    ("nl", "Uw terugbetaling is onderweg.", "was sent"),
    ("nl", "We hebben uw bestelling geannuleerd.", "was cancelled"),
    ("pt", "O seu reembolso foi aprovado.", "was approved"),
    ("pt", "Já cancelámos a sua encomenda.", "was cancelled"),
]


def test_every_language_has_the_words_that_english_has():
    for language in supported():
        for table in ("units", "deeds", "things"):
            assert getattr(claims(language), table).keys() == getattr(english(), table).keys()


@pytest.mark.parametrize("language", FAITHFUL)
def test_a_faithful_translation_passes(language):
    assert fault(FAITHFUL[language], SOURCES, language, multilingual) is None


@pytest.mark.parametrize(("language", "invented", "why"), INVENTED)
def test_an_invented_sentence_is_refused_even_among_true_ones(language, invented, why):
    assert why in fault(f"{FAITHFUL[language]} {invented}", SOURCES, language, multilingual)


@pytest.mark.parametrize(("language", "invented", "why"), INVENTED[:3] + INVENTED[8:10])
def test_and_so_it_is_when_the_sources_are_in_that_language(language, invented, why):
    source = FAITHFUL[language]
    assert fault(source, [source], language) is None
    assert why in fault(f"{source} {invented}", [source], language)


def test_a_german_claim_in_an_english_draft_is_refused():
    draft = f"{SOURCES[0]} Ihre Erstattung ist unterwegs."
    assert fault(draft, SOURCES) == "it is not all in English"


def test_what_cannot_be_checked_is_refused():
    assert "multilingual encoder" in fault(FAITHFUL["de"], SOURCES, "de")
    assert "can't be checked" in fault("Din återbetalning är på väg.", SOURCES, "sv")
