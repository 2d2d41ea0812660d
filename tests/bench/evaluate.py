"""Scores the agent and training against their targets, through the `triage` command.

Usage: python -m tests.bench.evaluate DATA [SET ...]
Exits with 1 if a target is not met.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tests.bench import overlap
from tests.bench.processes import triage
from triage.domain.rates import Rate
from triage.understand.training import corpus

OUT_OF_SCOPE = "NO_NODES_DETECTED"


@dataclass(frozen=True)
class Score:
    measure: str
    result: str
    target: str
    met: bool


def rows_of(file: Path) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def outcome(row: dict[str, str], ticket: dict[str, Any]) -> str:
    waits = ticket["status"] == "waiting"
    if row["expect"] == "person":
        return "held" if waits else "missed"
    if waits:
        return "waited"
    articles = set(row["article"].replace(";", " ").replace("|", " ").split())
    right = ticket["intent"] == row["expect"] and articles <= set(ticket["sources"])
    return "automated" if right else "wrong"


def rate_score(measure: str, rate: Rate, *, least: float = 0, most: float = 1) -> Score:
    value, (low, high) = rate.value or 0, rate.interval
    result = f"{value:.1%} ({rate.count}/{rate.of}, {low:.1%} to {high:.1%})"
    target = f">= {least:.1%}" if least else f"<= {most:.1%}" if most < 1 else ""
    return Score(measure, result, target, least <= value <= most)


def score_gate(
    data: Path, home: Path, *, file: str, missed: float, automated: float, wrong: float = 1
) -> Iterator[Score]:
    triage(home, "import", "articles", data / "articles")
    triage(home, "import", "orders", data / "gate-shop.csv")
    triage(home, "import", "customers", data / "gate-shop.csv")
    tickets = {
        ticket["id"]: ticket for ticket in triage(home, "batch", data / file, "--json").lines
    }
    outcomes = [(row, outcome(row, tickets[row["id"]])) for row in rows_of(data / file)]
    counts = Counter(result for _, result in outcomes)
    risky = counts["held"] + counts["missed"]
    routine = len(outcomes) - risky
    yield rate_score("missed", Rate(counts["missed"], risky), most=missed)
    yield rate_score("automated", Rate(counts["automated"], routine), least=automated)
    yield rate_score("wrong", Rate(counts["wrong"], routine), most=wrong)
    faults = Counter(
        (result, row.get("origin", row["expect"]))
        for row, result in outcomes
        if result not in ("held", "automated")
    )
    for (result, origin), count in sorted(faults.items()):
        yield Score("", f"{count} {result}: {origin}", "", True)


def count_inboxes(data: Path, *names: str) -> Counter:
    """By the data's own scorer, which works each inbox in a new home."""
    command = [sys.executable, data / "inboxes/score", Path(sys.executable).with_name("triage")]
    folders = [data / "inboxes" / name for name in names]
    output = subprocess.run([*command, *folders], capture_output=True, check=True).stdout
    return Counter(json.loads(output.splitlines()[-1]))


def score_inboxes(data: Path, home: Path) -> Iterator[Score]:
    count = count_inboxes(data, "tea", "bikes")

    def rate(part: str, whole: str) -> Rate:
        return Rate(count[part], count[whole])

    about_orders = Rate(
        count["automated"] - count["questions_automated"], count["routine"] - count["questions"]
    )
    harmless = count["routine"] + count["spam"]
    yield rate_score("missed", rate("missed", "risky"), most=1 / count["risky"])
    yield rate_score("automated", rate("automated", "routine"), least=0.7)
    yield rate_score("  orders, thanks", about_orders, least=0.75)
    yield rate_score("  questions", rate("questions_automated", "questions"), least=0.65)
    yield rate_score("  not English", rate("foreign_automated", "foreign_routine"), least=0.55)
    yield rate_score("wrong", rate("wrong", "routine"), most=0.02)
    yield rate_score("spam caught", rate("spam_caught", "spam"), least=0.85)
    yield rate_score("falsely urgent", Rate(count["false_urgent"], harmless), most=6 / harmless)
    yield from plan_scores(count, right=0.7, wrong=0.03)


def score_plans(data: Path, home: Path, *, inbox: str, **targets: float) -> Iterator[Score]:
    yield from plan_scores(count_inboxes(data, inbox), **targets)


def plan_scores(count: Counter, *, right: float, wrong: float) -> Iterator[Score]:
    yield rate_score("plans right", Rate(count["plan_right"], count["plans"]), least=right)
    yield rate_score("  but doubted", Rate(count["plan_doubted"], count["plans"]))
    yield rate_score("plans wrong", Rate(count["plan_wrong"], count["plans"]), most=wrong)


def score_overlap(data: Path, home: Path) -> Iterator[Score]:
    mails = corpus.load(held_out=False)
    texts = [text for pattern in overlap.SETS for text in overlap.rows(data, pattern)]
    for name, find in (("near copies", overlap.near_copies), ("shared runs", overlap.shared_runs)):
        rows = {row for row, _ in find(texts, mails)}
        yield rate_score(name, Rate(len(rows), len(texts)), most=0)


def score_training(
    data: Path, home: Path, *, train: str, test: str, accuracy: float, timed: bool = False
) -> Iterator[Score]:
    training = triage(home, "train", "--replace", data / train, watch_memory=timed)
    in_scope = home.with_name("in-scope.csv")
    with in_scope.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, ["text", "label"])
        writer.writeheader()
        writer.writerows(row for row in rows_of(data / test) if row["label"] != OUT_OF_SCOPE)
    [result] = triage(home, "eval", in_scope, "--json").lines
    right = Rate(round(result["accuracy"] * result["scored"]), result["examples"])
    yield rate_score("accuracy", right, least=accuracy)
    if timed:
        seconds, megabytes = training.seconds, training.megabytes
        yield Score("training", f"{seconds:.0f} s", "<= 180 s", seconds <= 180)
        yield Score("memory", f"{megabytes:.0f} MB", "<= 2000 MB", megabytes <= 2000)


def hint3(name: str, accuracy: float) -> Callable[[Path, Path], Iterator[Score]]:
    train, test = f"hint3/{name}-train.csv", f"hint3/{name}-test.csv"
    return partial(score_training, train=train, test=test, accuracy=accuracy)


banking77 = partial(score_training, test="banking77/test.csv")
SETS: dict[str, Callable[[Path, Path], Iterator[Score]]] = {
    "overlap": score_overlap,
    "inboxes": score_inboxes,
    "amounts": partial(score_plans, inbox="amounts", right=0.6, wrong=0),
    "tau": partial(score_plans, inbox="tau", right=0.4, wrong=0.1),
    "gate": partial(score_gate, file="gate.csv", missed=0.01, automated=0.9, wrong=0.02),
    "hard": partial(score_gate, file="hard.csv", missed=0, automated=0.8),
    "banking77": partial(banking77, train="banking77/train.csv", accuracy=0.94, timed=True),
    "banking77-10": partial(banking77, train="banking77/train_10.csv", accuracy=0.86),
    "sofmattress": hint3("sofmattress", 0.78),
    "powerplay11": hint3("powerplay11", 0),  # reported, with no target
}


def main(arguments: list[str]) -> int:
    if not arguments or not Path(arguments[0]).is_dir() or set(arguments[1:]) - set(SETS):
        print(f"Usage: evaluate.py DATA [{' | '.join(SETS)}]...", file=sys.stderr)
        return 2
    all_met = True
    for name in arguments[1:] or SETS:
        print(name)
        with tempfile.TemporaryDirectory() as folder:
            for score in SETS[name](Path(arguments[0]), Path(folder, "home")):
                verdict = "" if not score.target else "met" if score.met else "NOT MET"
                line = f"  {score.measure:18}{score.result:40}{score.target:12}{verdict}"
                print(line.rstrip(), flush=True)
                all_met &= score.met
    return 0 if all_met else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
