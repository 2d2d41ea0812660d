"""Finds where a mail names goods, by the reader's tags and by the names on the order."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from triage.languages import ENGLISH
from triage.languages.glossary import glossary
from triage.languages.plan_words import fold
from triage.languages.sentences import Span
from triage.policy.planning.goods import SIZE, Goods, is_same, of_kind
from triage.policy.planning.mail import WORD, Mail, inside, span_of

# Cosines, chosen on 168 model-written words for 24 products, in the seven languages.
_NEAR, _SURE, _SURE_UNTAGGED = 0.45, 0.56, 0.74
_TIE, _MARGIN = 0.04, 0.09
_WORDS_BEFORE = 4
_MOST = 60
_NO_GOODS = ("filler", "order", "refund", "shipping", "payment", "address", "units", "size")

_Noun = tuple[Span, list[Goods], bool]  # its place, what it may mean, and whether it is enough


@dataclass(eq=False)
class Mention:
    span: Span  # the noun, with the words that describe it
    noun: Span
    goods: list[Goods]  # all that it may mean; none if it was not understood
    is_tagged: bool
    is_sure: bool = True
    is_spelt: bool = False  # it has a word of the product's name
    is_vague: bool = False  # "two of them", "the item": it names no kind of thing


def mentions_in(mail: Mail, goods: Sequence[Goods]) -> list[Mention]:
    tags = [part for one in mail.tagged("item")[:_MOST] for part in _listed(mail, span_of(one))]
    nouns = [one for one in _nouns(mail, goods) if not _is_verb(mail, one[0], tags)][:_MOST]
    tags = [_with_its_noun(mail, tag, [one[0] for one in nouns]) for tag in tags]
    nouns += list(_translated(mail, goods, [one[0] for one in nouns if one[2]], tags))[:_MOST]
    nouns = _compounded(mail, sorted({n[0][1]: n for n in nouns}.values(), key=lambda n: n[0]))
    found = []
    for number, (noun, meant, is_telling) in enumerate(nouns):
        tag = next((tag for tag in tags if tag[0] < noun[1] and noun[0] <= tag[1] + 1), None)
        before = nouns[number - 1][0][1] if number else 0
        after = nouns[number + 1][0][0] if number + 1 < len(nouns) else len(mail.text)
        is_alone = not tag or not (before > tag[0] or after < tag[1])
        if not is_telling and tag and is_alone and (other := _by_meaning(mail, tag, goods)).goods:
            shared = [one for one in meant if one in other.goods]
            found.append(Mention(tag, noun, shared or meant, True, is_sure=bool(shared)))
        elif is_telling or (tag and is_alone) or (not tag and _stands_alone(mail, noun, meant)):
            span = _phrase(mail, noun, tag, (before, after))
            meant = _described(mail, noun, tag, meant) if tag else meant
            found.append(Mention(span, noun, meant, bool(tag), is_spelt=True))
    for tag in tags:
        if not any(one.span[0] < tag[1] and tag[0] < one.span[1] for one in found):
            found.append(_by_meaning(mail, tag, goods))
    if all(one.is_vague or not one.is_tagged for one in found):
        found += _untagged(mail, goods, found)
    found += _in_wish(mail, goods, found)
    if not any(one.goods for one in found):
        found = _by_variant(mail, goods) or found
    return sorted(found, key=lambda mention: mention.span)


def _compounded(mail: Mail, nouns: list[_Noun]) -> list[_Noun]:
    """In "moulin à café" and "coffee mill", the coffee is a part of the grinder's name."""
    joined = nouns[:1]
    for noun in nouns[1:]:
        gap = mail.folded[joined[-1][0][1] : noun[0][0]]
        is_linked = mail.words.is_a("link", gap.strip(" \n'’"))
        head, other = (joined[-1], noun) if is_linked else (noun, joined[-1])
        said = glossary(mail.words.language).find(mail.folded[other[0][0] : other[0][1]])
        kinds = {kind for _, found in said for kind in found}
        both = [g for g in head[1] if g in other[1] or any(kinds & k for k in g.kinds(mail.words))]
        if both and (is_linked or gap in (" ", "-")):
            joined[-1] = (joined[-1][0][0], noun[0][1]), both, True
        else:
            joined.append(noun)
    return joined


def _described(mail: Mail, noun: Span, tag: Span, meant: list[Goods]) -> list[Goods]:
    """A "coffee mill" is not the coffee, though no line has the word "mill"."""
    word = mail.folded[noun[0] : noun[1]]
    following = re.fullmatch(r"[ -]([a-z]+)", mail.folded[noun[1] : max(tag[1], noun[1])])
    if mail.words.language != ENGLISH or not following or mail.words.options(following[1]):
        return meant
    is_plain = any(mail.words.is_a(cue, following[1]) for cue in ("container", *_NO_GOODS))
    return meant if is_plain else [one for one in meant if not is_same(word, one.noun)] or meant


def _with_its_noun(mail: Mail, tag: Span, nouns: Sequence[Span]) -> Span:
    """The reader may tag only the article of "the black lamp"."""
    if mail.words.is_a("article", mail.folded[tag[0] : tag[1]]):
        for start, end in nouns:
            if re.fullmatch(r" (?:\w+ )?", mail.folded[tag[1] : max(start, tag[1])]):
                return tag[0], end
    return tag


def _is_verb(mail: Mail, noun: Span, tags: Sequence[Span]) -> bool:
    """The first word of "Can it go back?" is no watering can."""
    following = re.match(r" (\w+)", mail.folded[noun[1] :][:30])
    is_led = mail.follows("article", noun[0], 3) or inside(noun[0], *tags)
    return not is_led and bool(following and mail.words.is_a("subject", following[1]))


def _translated(
    mail: Mail, goods: Sequence[Goods], spelt: Sequence[Span], tags: Sequence[Span]
) -> Iterator[_Noun]:
    """Other words for what was bought, in the customer's language."""
    taken = [span_of(detail) for detail in (*mail.tagged("to"), *mail.tagged("address"))]
    taken += [tag for tag in tags if any(inside(start, tag) for start, _ in spelt)]
    for span, kinds in glossary(mail.words.language).find(mail.folded):
        is_beside = any(start - 5 < span[1] and span[0] < end + 2 for start, end in spelt)
        if is_beside or inside(span[0], *taken) or not (meant := of_kind(kinds, goods, mail.words)):
            continue
        before = WORD.findall(mail.folded, mail.clause_at(span[0])[0], span[0])[-2:]
        is_led = any(mail.words.is_a("article", w) or mail.words.is_number(w) for w in before)
        is_led |= mail.follows("no", span[0], 0)
        # "It only had the jug, no cup"
        is_led |= len(before) == 1 and mail.has("alone", (mail.sentence_at(span[0])[0], span[0]))
        if inside(span[0], *tags) or ((is_led or not before) and not _is_verb(mail, span, tags)):
            yield span, meant, True


def _in_wish(mail: Mail, goods: Sequence[Goods], known: Sequence[Mention]) -> list[Mention]:
    """The words for what is wanted may name the old goods too: "I'd like the lamp in black"."""
    named = [one for one in known if one.goods and one.noun[0] >= mail.body_from]
    for start, end in map(span_of, mail.tagged("to")[:1]):
        words = WORD.finditer(mail.folded, start, end)
        for word in [] if any(one.noun[0] < start for one in named) else words:
            meant = [one for one in goods if is_same(word[0], one.noun)]
            if meant and not any(set(meant) & set(one.goods) for one in named):
                is_told = len(meant) == 1 or mail.words.options(mail.folded[start : word.start()])
                span = start, word.end()
                return [Mention(span, word.span(), meant, True, bool(is_told), is_spelt=True)]
    return []


def _by_variant(mail: Mail, goods: Sequence[Goods]) -> list[Mention]:
    """In a swap that names no goods, "41 is too small" means the line that has that size."""
    if not (mail.reported("return_or_exchange", "exchange") or mail.reported("change_order")):
        return []
    for match in SIZE.finditer(mail.text):
        meant = [one for one in goods if fold(match[0]) in one.variant]
        following = WORD.search(mail.folded, match.end())
        is_measure = following and len(following[0]) > 1 and mail.words.is_a("units", following[0])
        is_other = is_measure or any(mail.tagged(tag, match.span()) for tag in ("to", "address"))
        if meant and not is_other:
            return [Mention(match.span(), match.span(), meant, True, is_spelt=True)]
    return []


def _stands_alone(mail: Mail, noun: Span, meant: Sequence[Goods]) -> bool:
    """Whether a word from the start of a name is used as a noun: "the jigsaw is", "my vacuum."."""
    word = mail.folded[noun[0] : noun[1]]
    following = re.match(r" (\w+)", mail.folded[noun[1] :][:30])
    is_last = not following or mail.words.is_a("filler", following[1])
    is_own = not mail.words.options(word) and len({g.product for g in meant}) == 1
    is_cue = any(mail.words.is_a(cue, word) for cue in _NO_GOODS)
    before = WORD.findall(mail.folded, mail.clause_at(noun[0])[0], noun[0])[-1:]
    is_counted = any(map(mail.words.is_number, before)) and word not in meant[0].name_words
    is_led = is_last and len(word) > 4 and mail.follows("article", noun[0], 3)
    return is_own and not is_cue and (is_led or is_counted)


def _untagged(mail: Mail, goods: Sequence[Goods], known: Sequence[Mention]) -> Iterator[Mention]:
    """Where the reader tagged no goods: any word after an article that surely means some."""
    taken = [one.noun for one in known if not one.is_vague]
    taken += [span_of(detail) for detail in (*mail.tagged("to"), *mail.tagged("address"))]
    words = list(WORD.finditer(mail.folded))[: _MOST * 5]
    for article, word in pairwise(words if len({one.product for one in goods}) > 1 else []):
        is_led = mail.words.is_a("article", article[0]) or mail.words.is_number(article[0])
        is_noun = word[0].isalpha() and not any(mail.words.is_a(cue, word[0]) for cue in _NO_GOODS)
        if is_led and is_noun and not inside(word.start(), *taken):
            mention = _by_meaning(mail, (article.start(), word.end()), goods, _SURE_UNTAGGED)
            if mention.is_sure and mention.goods and not mail.words.options(word[0]):
                span = _phrase(mail, word.span(), None, mail.whole)
                yield Mention(span, word.span(), mention.goods, False)


def _nouns(mail: Mail, goods: Sequence[Goods]) -> Iterator[_Noun]:
    """Each run of words from one product's name, and whether it is enough to name it."""
    elsewhere = [span_of(detail) for detail in (*mail.tagged("to"), *mail.tagged("address"))]
    by_word: dict[str, list[Goods]] = {}
    for one in goods:
        pairs = zip(one.product_words, one.product_words[1:], strict=False)
        for word in {*one.product_words, *map("".join, pairs)}:
            by_word.setdefault(word, []).append(one)
    runs: list[tuple[Span, list[Goods], list[str]]] = []
    known: dict[str, list[str]] = {}
    for match in WORD.finditer(mail.folded):
        word = match[0]
        if word not in known:
            is_filler = mail.words.is_a("filler", word)
            known[word] = [] if is_filler else [own for own in by_word if is_same(word, own)]
        if not known[word] or inside(match.start(), *elsewhere):
            continue
        meant = list(dict.fromkeys(one for own in known[word] for one in by_word[own]))
        gap = mail.folded[runs[-1][0][1] : match.start()] if runs else ""
        is_linked = mail.words.is_a("link", gap.strip(" \n'’"))
        if is_linked or gap in (" ", "-", "\n"):
            (start, _), earlier, said = runs[-1]
            if both := [one for one in earlier if one in meant]:
                runs[-1] = (start, match.end()), both, said + known[word]
                continue
            if not is_linked:
                runs.pop()  # "glass teapot" is no glass
        runs.append((match.span(), meant, known[word]))
    found = [
        (span, _headed(meant, said), len(said) > 1 or any(said[0].endswith(g.noun) for g in meant))
        for span, meant, said in runs
    ]
    for sku in {fold(one.line["sku"] or "") for one in goods}:
        if len(sku) > 3 and not sku.isalpha():
            meant = [one for one in goods if fold(one.line["sku"] or "") == sku]
            for match in re.finditer(rf"(?<![\w-]){re.escape(sku)}(?![\w-])", mail.folded):
                found = [one for one in found if not inside(one[0][0], match.span())]
                if not inside(match.start(), *elsewhere):
                    found.append((match.span(), meant, True))
    yield from sorted(found, key=lambda one: one[0])


def _headed(meant: list[Goods], said: list[str]) -> list[Goods]:
    """A "Moulin à poivre" is "le poivre" only where no pepper was bought."""
    return [one for one in meant if not one.purpose.issuperset(said)] or meant


def _phrase(mail: Mail, noun: Span, tag: Span | None, limits: Span) -> Span:
    """The noun with the few words before it, its tag, and any options after it."""
    clause = mail.clause_at(noun[0])
    first = max(clause[0], limits[0])
    for cue in ("and", "or", "except"):
        first = max([first, *(match.end() for match in mail.cues(cue, (first, noun[0])))])
    starts = [match.start() for match in WORD.finditer(mail.folded, first, noun[0])]
    start = min([noun[0], *starts[-_WORDS_BEFORE:]])
    end = noun[1]
    if tag:
        start = min(start, max(tag[0], first))
        end = max(end, tag[1]) if tag[1] <= limits[1] else end
    if options := re.compile(r"\s?\([^()]{1,90}\)|\sin\s(?:size\s)?\w+").match(mail.folded, end):
        end = options.end() if options.end() <= limits[1] else end
    return start, end


def _listed(mail: Mail, tag: Span) -> Iterator[Span]:
    """The parts of "the pot and the cups"."""
    start = tag[0]
    for joint in mail.cues("and", tag):
        if joint.start() > start:
            yield start, joint.start()
        start = joint.end() + 1
    if start < tag[1]:
        yield start, tag[1]


def _by_meaning(mail: Mail, span: Span, goods: Sequence[Goods], least: float = _SURE) -> Mention:
    """For words that are in no product's name: "the green one", "la tetera"."""
    words, text = mail.words, mail.folded[span[0] : span[1]]
    said = [
        mail.text[match.start() : match.end()]
        for match in WORD.finditer(mail.folded, *span)
        if words.in_digits(match[0]).isalpha()
        and not any(words.is_a(cue, match[0]) for cue in ("filler", "all", "some"))
        and not words.options(match[0])
    ]
    fitting = [one for one in goods if one.fit(text, words)]
    kinds = {kind for _, found in glossary(words.language).find(text) for kind in found}
    listed = of_kind(kinds, goods, words)
    if not listed:
        said = [word for word in said if not words.is_a("container", fold(word))]
    spelt = {own for one in fitting for own in one.name_words}
    if all(any(is_same(fold(word), own) for own in spelt) for word in said):
        is_vague = not fitting and not words.options(text)
        return Mention(span, span, fitting, True, is_vague=is_vague)
    products = list(dict.fromkeys(one.product for one in goods))
    if listed:
        return Mention(span, span, listed, True)
    if mail.similarity is None or not products:
        return Mention(span, span, fitting, True, is_sure=False)
    named = mail.orders_named(mail.whole)
    products = list(dict.fromkeys(one.product for one in goods if one.order in named)) or products
    # In a sentence, the encoder tells goods apart far better than by their bare names.
    phrases = {" ".join(mail.text[span[0] : span[1]].split()), " ".join(said)}
    scores = dict.fromkeys(products, 0.0)
    for product in products:
        noun = next(one.noun for one in goods if one.product == product)
        names = [f"I bought the {name.lower()}" for name in (product, noun) if name]
        scores[product] = max(
            max(mail.similarity(words.bought.format(one), names)) for one in phrases
        )
    best, second = [*sorted(scores.values(), reverse=True), 0][:2]
    meant = [one for one in goods if scores.get(one.product, 0) >= max(best - _TIE, _NEAR)]
    # Their colour or size can settle it.
    if colours := words.options(text):
        alike = [one for one in goods if scores.get(one.product, 0) >= best - _MARGIN]
        alike = [one for one in alike if colours & one.options(words)]
        if len({one.product for one in alike}) == 1:
            meant, second = alike, 0
    # A jacket is no hat, however near the encoder has them.
    is_other = bool(kinds) and all(one.kinds(words) for one in meant)
    is_sure = best >= least and best - second >= _MARGIN and not is_other
    return Mention(span, span, meant, True, is_sure=is_sure)


def hints_at_a_part(mail: Mail, spans: Sequence[Span]) -> bool:
    """Whether a request in which no goods were found may be about some all the same."""
    if mail.has("rest", mail.whole):
        return True
    if any(mail.has(cue, span) for cue in ("order", "everything") for span in spans):
        return False
    # "The trivet is ...": some thing that is not the order is the subject of a clause.
    words = list(WORD.finditer(mail.folded, mail.body_from))[: _MOST * 5]
    return any(
        mail.words.is_a("article", article[0])
        and not WORD.search(mail.folded, mail.clause_at(article.start())[0], article.start())
        and not inside(word.start(), *spans)
        and word[0].isalpha()
        and not any(mail.words.is_a(cue, word[0]) for cue in _NO_GOODS)
        for article, word in pairwise(words)
    )


def are_joined(mail: Mail, one: Mention, other: Mention) -> bool:
    first, second = sorted((one.noun, other.noun))
    gap = first[1], max(second[0], first[1])
    return mail.has("and", gap) and len(WORD.findall(mail.folded, *gap)) <= 3
