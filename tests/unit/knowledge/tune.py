"""Fits the weights of the answer check, and measures those now in use.

python -m tests.unit.knowledge.tune
"""

from collections.abc import Iterator

from sklearn.linear_model import LogisticRegression

from tests.unit.knowledge import centres
from triage.knowledge.check import Evidence, MeaningCheck
from triage.knowledge.evaluation import answer, compare_searches


def examples(centre: str) -> Iterator[tuple[Evidence, bool, float]]:
    """For each question, the likeliest right passage and the likeliest wrong one, with weights."""
    library = centres.library(centre)
    assert isinstance(library.checker, MeaningCheck)
    for question, articles in centres.cases(centre):
        refined = library.refine(question)
        passages = library.search(refined)
        evidence = library.checker.evidence(refined, refined, passages)
        for right in (True, False):
            pairs = zip(evidence, passages, strict=False)
            if found := [e for e, passage in pairs if (passage.article in articles) == right]:
                weight = 1 if right else 0.5 if articles else 1.5
                yield max(found, key=lambda e: e.nearest + e.covered / 2), right, weight


def main() -> None:
    rows = [row for centre in centres.TUNED_ON for row in examples(centre)]
    model = LogisticRegression(C=10, max_iter=1000).fit(*zip(*rows, strict=True))
    print("WEIGHTS =", Evidence(*model.coef_[0].round(1).tolist()))
    print("BIAS =", model.intercept_[0].round(1))
    for vectors in (True, False):
        print("\nWith the encoder" if vectors else "\nBy keywords alone")
        for centre in (*centres.TUNED_ON, centres.KEPT_ASIDE):
            library, cases = centres.library(centre, vectors=vectors), centres.cases(centre)
            known = compare_searches(library, [case for case in cases if case[1]])
            count = known["questions"]
            slips = [bool(answer(library, question)) for question, known in cases if not known]
            first = {m: f"{s['top1']:.0%}" for m, s in known.items() if isinstance(s, dict)}
            print(
                f"{centre:10} answered {known['answered'] * count:.0f} of {count},",
                f"wrong article {known['wrong'] * count:.0f},",
                f"unanswerable but answered {sum(slips)} of {len(slips)}; found first: {first}",
            )


if __name__ == "__main__":
    main()
