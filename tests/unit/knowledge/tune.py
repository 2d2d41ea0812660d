"""Fits the weights of the answer check, and measures those now in use.

python -m tests.unit.knowledge.tune [--fit | --searches | --guesses | --follow-ons]
"""

import sys
from collections import Counter, defaultdict
from itertools import product
from unittest.mock import patch

from sklearn.linear_model import LogisticRegression

from tests.unit.knowledge import centres
from triage.knowledge.check import MIN_GUESS, Evidence
from triage.knowledge.evaluation import answer, compare_searches

_RIGHT = 1.5  # a right passage's weight, as a third of these questions are written to mislead


def examples(centre, foreign):
    """For each question, the passages that could be chosen, as right or wrong, with weights."""
    library = centres.library(centre)
    for case in centres.cases(centre):
        if (case.kind == "foreign") != foreign:
            continue
        question = case.questions[0]
        shelf, scores = library.shelf(question), library.scores(question)
        check = library.checker(shelf)
        found = check.evidence(
            question, scores, [n for n in scores.best(4) if check.may_answer(question, scores, n)]
        )
        weight = 2 if case.kind == "mail" else 1
        own = [n for n in found if shelf.passages[n].article in case.articles]
        for number in [n for n in own if case.words in shelf.passages[n].text][:1]:
            yield found[number][:-1], True, weight * _RIGHT
        wrong = [n for n in found if n not in own]
        yield from ((found[n][:-1], False, weight) for n in wrong)


def fit():
    for name, foreign in (("IN_ENGLISH", False), ("ACROSS_LANGUAGES", True)):
        rows = [row for centre in centres.TUNED_ON for row in examples(centre, foreign)]
        model = LogisticRegression(C=30, max_iter=1000).fit(*zip(*rows, strict=True))
        weights = tuple(round(float(weight), 1) for weight in (*model.coef_[0], *model.intercept_))
        named = zip(Evidence._fields, weights, strict=True)
        print(f"{name} = Evidence({', '.join(f'{k}={v}' for k, v in named if v)})")


def group(centre, case):
    kind = "software" if centre in ("scheduler", "newsletters") else case.kind
    return f"{'kept aside' if centre in centres.KEPT_ASIDE else 'tuned on'}, {kind}"


def measure():
    counts = defaultdict(Counter)
    for centre in (*centres.TUNED_ON, *centres.KEPT_ASIDE):
        for case in centres.cases(centre):
            found = [answer(centres.library(centre), question) for question in case.questions]
            count = counts[group(centre, case)]
            count["answerable" if case.articles else "unanswerable"] += 1
            if not all(found):
                continue
            if not case.articles:
                count["yet answered"] += 1
            elif case.articles[0] not in [passage.article for passage in found]:
                count["wrong article"] += 1
            else:
                count["right"] += 1
                count["quote lacks the answer"] += not any(case.words in p.text for p in found)
    for name, count in sorted(counts.items()):
        print(f"{name:30}", dict(sorted(count.items())))


def follow_ons():
    count = Counter()
    for centre, questions, words in centres.follow_ons():
        found = [answer(centres.library(centre), question) for question in questions]
        count["answerable" if words else "unanswerable"] += 1
        if all(found):
            is_right = any(words in passage.text for passage in found)
            count["yet answered" if not words else "right" if is_right else "wrong quote"] += 1
    print(dict(sorted(count.items())))


def guessed(library, question):
    return library.check(question, library.search(question), guess=True)


def guesses():
    """Of the mails that wait, those with a passage for every question, at several bounds."""
    waiting = []
    for centre in (*centres.TUNED_ON, *centres.KEPT_ASIDE):
        library = centres.library(centre)
        for case in centres.cases(centre):
            if not all(found := [answer(library, question) for question in case.questions]):
                waiting.append((centre, case, found))
    print(f"{len(waiting)} wait, {sum(bool(case.articles) for _, case, _ in waiting)} answerable")
    for bound in sorted({MIN_GUESS, 0.66, 0.6, 0.5}):
        counts = defaultdict(Counter)
        for centre, case, found in waiting:
            with patch("triage.knowledge.check.MIN_GUESS", bound):
                pairs = zip(case.questions, found, strict=True)
                quoted = [sure or guessed(centres.library(centre), one) for one, sure in pairs]
            if all(quoted):
                is_right = set(case.articles[:1]) & {passage.article for passage in quoted}
                verdict = "right" if is_right else "wrong" if case.articles else "unanswerable"
                counts["kept aside" if centre in centres.KEPT_ASIDE else "tuned on"][verdict] += 1
        print(f"from {bound}:", {name: dict(count) for name, count in counts.items()})


def searches():
    for foreign, centre in product((False, True), (*centres.TUNED_ON, *centres.KEPT_ASIDE)):
        cases = [
            c[:2] for c in centres.cases(centre) if c.articles and (c.kind == "foreign") == foreign
        ]
        result = compare_searches(centres.library(centre), cases)
        first = {m: round(s["top1"] * len(cases)) for m, s in result.items() if isinstance(s, dict)}
        print(f"{centre:10} {'foreign' if foreign else 'English'}: first, of {len(cases)}: {first}")


if __name__ == "__main__":
    modes = {"--fit": fit, "--searches": searches, "--guesses": guesses, "--follow-ons": follow_ons}
    modes.get(sys.argv[-1], measure)()
