"""English as the search sees it: the words that carry meaning, and their terms."""

import re
import unicodedata
from functools import lru_cache

from Stemmer import Stemmer

_WORD = re.compile(r"[^\W_]+")

# Grammar, courtesy and the ways of saying "I have a question": none of it says what about.
_FILLER = """
a able about actually advance advice advise afternoon again ago all allow allowed already also
always am an and another answer any anybody anymore anyone anything anyway anywhere appreciate
appreciated are arent around as asap ask asking assist assistance at available be because been
before being best bit bloody both but by bye can cannot cant case cases check checking cheers
circumstances clarify come concerning could couldnt curious currently damn dear describe detail
details did didnt do does doesnt doing done dont each either else enquire enquiry even evening ever
every exactly explain few find for from fucking get gets getting give go goddamn goes going gonna
good got great greetings guide guys had happen happens has have havent having he hello help her
here hey hi him his hiya hope how however i id idea if ill im in info inform information inquire
inquiry instructions interested into is isnt issue it its ive just kind kindly kinds know
learn let like list ll look looking lot madam make many may maybe me might mine more morning much
must my myself need needed needs no not now of offer offered offers oh ok okay on one ones only
onto or other our ours out over please pls plz possible possibly problem procedure provide query
question questions quick quite rather re really regarding regards right said say see seem seems she
should show sir situations so some somebody somehow someone something somewhere soon sorry sort
steps still such sure take taken takes tell than thank thanks that thats the their them then there
these they thing things think this those though thx to today too tried trouble try trying type
types u um under understand up ur urgent urgently us use used using ve very via wanna want wanted
wants was way ways we well were what whats when where wheres whether which while who why will wish
with wonder wondered wondering wont work works would ya yeah yes yet you youre your yours
"""
FILLER = frozenset(_FILLER.split())

# Phrases that mean one word, whose parts would otherwise be lost as filler.
_LOG_IN = (
    r"(?:(?:log|sign)(?:ged|ed|ging|ing)?[ -]?(?:in|on)(?:to)?"
    r"|(?:get(?:ting)? (?:back )?in(?: ?to)?|access(?: to)?)"
    r"(?= (?:my|the|your) (?:\w+ )?(?:account|profile)))"
)
_PHRASES = {
    "regarding": r"(?:calling|writing|emailing|messaging|reaching out)(?= to| about| because)",
    "forgot_login": rf"(?:cant|cannot|can not|unable to|trouble|wont let me) {_LOG_IN}|locked out",
    "login": _LOG_IN,
    "register": r"sign(?:ed|ing)?[ -]?up",
    "refund": r"(?:money|cash)[ -]back(?: guarantee)?",
    "return": r"(?:send|sending|sent|ship|mail|post|take|bring|give)(?: \w+){0,2} back",
    "forgot": r"(?:cant|cannot|can not|dont|do not|unable to)(?: \w+){0,2} (?:remember|recall)",
    "cost": r"how much(?! time| longer)",
    "time": r"how (?:long|soon|fast|quickly|many (?:\w+ )?days)|(?<=return )window",
    "often": r"how (?:often|frequently)",
    "password": r"pass word|(?:access|login|user|account) (?:key|code|pin)|pin code",
    "username": r"user (?:name|id)",
    "email": r"e-?mail address|e-mail",
    "american_express": r"amex",
    "gift_card": r"gift ?(?:card|voucher|certificate)s?",
    "phone": r"(?:tele)?phone number",
    "support": r"customer (?:service|support|care)",
    "pickup": r"pick(?: \w+)? up|click and collect",
    "contact": r"get in touch|get hold of",
    "checkout": r"check-out",
}
_PHRASE = re.compile("|".join(rf"\b(?P<{word}>{form})\b" for word, form in _PHRASES.items()))

# Words that shops and their customers use for one another. The first of a line stands for all.
_SYNONYMS = """
ship shipping shipment deliver delivery postage dispatch
pay payment paid
refund reimburse reimbursement rebate
cost price fee expensive
password passcode passphrase pwd pw
forgot forget forgotten
reset recover recovery retrieve restore
method option modality choice
policy rule terms condition
international abroad overseas worldwide
warranty guarantee
discount coupon promo
buy bought purchase
item product goods merchandise
change update edit modify switch
contact reach
phone telephone call ring
time period duration timeframe
login credentials
carrier courier
express expedited overnight rush
account profile
invoice receipt
color colour
often frequency
installment instalment financing
parcel package
"""

# What a passage gives without naming it: "$5" is a cost, though the word isn't there.
_IMPLIED = {
    "cost": re.compile(r"[$€£¥₹] ?\d|\d ?(?:[$€£%]|usd|eur|gbp|dollars|euros|pounds)|\bfree\b"),
    "time": re.compile(r"\b(?:minute|hour|day|week|month|year)s?\b|\d ?[ap]m\b"),
    "deadline": re.compile(r"\b(?:within|have|up to|at least) \w+ (?:\w+ )?(?:day|week|month)s\b"),
    "minimum": re.compile(r"\b(?:over|above|from|at least) [$€£]\d"),
    "temperature": re.compile(r"\d ?°"),
    "often": re.compile(r"\b(?:every|each|daily|weekly|monthly|yearly)\b"),
    "hours": re.compile(r"\d ?[ap]m\b|\d:\d\d|days? from \d"),
    "phone": re.compile(r"\d{3}[ -]\d{3,4}\b"),
    "email": re.compile(r"\w@\w"),
    "contact": re.compile(r"\w@\w|\d{3}[ -]\d{3,4}\b"),
    "discount": re.compile(r"% off|\bsave \d"),
    "login": re.compile(r"\bpassword"),
    "account": re.compile(r"\bpassword"),
    "forgot": re.compile(r"\b(?:reset\w*|lost) (?:\w+ )?password|password reset"),
    "accept": re.compile(r"\bwe take\b|\bpay (?:by|with)\b"),
}
# They ask for an account of a topic, which a passage gives without using them.
_BROAD = "policy method product support qualify eligible entitled enough"


def plain(text: str) -> str:
    """Lower case, without accents and apostrophes."""
    text = unicodedata.normalize("NFKD", text.casefold())
    return re.sub("['’`\u0300-\u036f]", "", text)


def keywords(text: str) -> list[str]:
    """The words that say what a text is about, in order."""
    joined = _PHRASE.sub(lambda found: str(found.lastgroup), plain(text))
    return [word for word in _WORD.findall(joined) if word not in FILLER]


def _stem(word: str) -> str:
    return str(Stemmer("english").stemWord(word))  # a stemmer can't be shared between threads


COMMON = frozenset(_WORD.findall(" ".join([_SYNONYMS, *_PHRASES, *_IMPLIED])))
_STANDS_FOR = {
    _stem(word): _stem(line.split()[0]) for line in _SYNONYMS.splitlines() for word in line.split()
}


@lru_cache(maxsize=20_000)
def term(word: str) -> str:
    """What the forms and synonyms of a word have in common."""
    stem = _stem(word)
    return _STANDS_FOR.get(stem, stem)


def terms(text: str) -> list[str]:
    return [term(word) for word in keywords(text)]


def offered(text: str) -> set[str]:
    """The terms that a part of an article speaks to."""
    said = plain(text)
    return {*terms(text), *(term(word) for word, sign in _IMPLIED.items() if sign.search(said))}


def asked(question: str) -> list[str]:
    """The words of a question that an answer has to speak to, one for each term."""
    words = {term(word): word for word in keywords(question) if not word.isdigit()}
    broad = terms(_BROAD)
    return [word for name, word in words.items() if name not in broad] or list(words.values())
