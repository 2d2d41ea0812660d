"""Words that show a customer asking for something.

They only ever keep text, or hand it to a person: judging a request is the reader's job.
"""

import re


def pattern(alternatives: str) -> re.Pattern[str]:
    """Any of the alternatives, at the start of a word. A space in them is written `\\ `."""
    return re.compile(rf"(?<!\w)(?:{alternatives})", re.IGNORECASE | re.VERBOSE)


SELF = pattern(
    r"""(i|my|me|mine|ich|mein\w{0,2}|mir|mich|je|j(?=['’])|moi|mon|mes|mi|mis|mio|mia|quiero
    |quisiera|vorrei|voglio|meu|minha|quero|gostaria|ik|mijn|mij)\b(?![@.]\w)"""
)
PLEASE = pattern(
    r"""(please|pls|plz|kindly|(can|could|would|will)\ you|we\ (want|need|would\ like)
    |bitte|veuillez
    |merci\ de|svp|pla[iî]t|favore?|prego|graag|alstublieft|aub)\b"""
)
TROUBLE = pattern(
    r"""refund|money\ back|cancel(?!led|ed)|exchang|replac|charge(d|back)|overcharg|broken|damaged
    |faulty|defect|missing|wrong|complain|hacked|lawyer|(never|not)\ (yet\ )?(arriv|receiv|came)
    |(return|send\ back)\ (it|this|these|the|them|my|order)\b|(change|delete|erase)\ (my|the|it)\b
    |(rück|zurück)?erstatt|stornier|kündig|zurück(geben|schicken|senden)|umtausch|kaputt|defekt
    |beschädigt|fehlt|falsch|geld\ zurück|rembours|annul|résili|cassé|endommag|manqu|échang
    |reembols|devol|rot[oa]\b|dañad|rimbors|danneggiat|rott[oa]\b|restitu|quebrad|danificad|partid
    |terugbetal|geld\ terug|kapot|beschadigd|retourn|ontbre"""
)
ORDER_NUMBER = pattern(
    r"""(order|bestell|auftrag|commande|pedido|ordine|encomenda|invoice|rechnung|ref)
    \w{0,12}[^\w\n]{0,4}((no|nr|n|number|num[eé]ro)[^\w\n]{0,4})?[a-z-]{0,6}\d{3}"""
)
ADDRESS = pattern(
    r"""\w{0,10}add?res|anschrift|direcci[oó]n|indirizzo|endere[cç]o|morada|moved|moving|umgezogen
    |déménag|mudad|verhuisd|(ship|send|deliver|post)\w{0,3}\ (\w+\ ){0,2}(to|here)\b|instead"""
)
BELOW = pattern(
    r"""(below|in-?line|in\ (red|blue|green|bold|caps|capitals)|unten|in\ rot|ci-dessous|en\ rouge
    |abajo|en\ rojo|qui\ sotto|in\ rosso|abaixo|hieronder|in\ het\ rood)\b"""
)
ATTACHED = pattern(
    r"attach|enclosed|anbei|anhang|ci-joint|pièces?\ jointe|adjunt|allegat|anex[oa]|bijlage"
)
_NEWSLETTER = pattern(r"unsubscrib|subscription|any\ ?time|if\ you|preferences|abmeld|désabonn")
# Not `languages.sentences`, which ends one at any short line, parting "my" from its trouble.
_SENTENCE_END = re.compile(r"[.!?]\s|\n\s*\n")
_LOOKED_AT = 20_000


def needs_person(text: str) -> bool:
    """Whether some sentence tells of trouble as the writer's own, or asks to have it mended."""
    return any(
        TROUBLE.search(sentence)
        and (
            SELF.search(sentence)
            or ORDER_NUMBER.search(sentence)
            or (PLEASE.search(sentence) and not _NEWSLETTER.search(sentence))
        )
        for sentence in _SENTENCE_END.split(text[:_LOOKED_AT])
    )


def is_personal(text: str) -> bool:
    """Whether a customer, and not a program, may have written it."""
    return bool("?" in text or any(cue.search(text) for cue in (SELF, TROUBLE, ORDER_NUMBER)))
