"""Distinct tickets from distinct customers, and a home with their orders and the articles."""

import csv
import json
import random
from pathlib import Path

from triage.classify.labels import BACKGROUND, built_in_examples

from tests.bench.processes import triage
from triage.catalog.intents import RISKY
from triage.connectors.demo import ARTICLES

# Rows of each kind in gate.csv, for runs that don't have the file.
_MIX = {RISKY: 428, ("general_question",): 155, ("order_status",): 49, ("refund_status",): 25}


class Workload:
    def __init__(self, data: Path | None, folder: Path):
        self._folder, self._chance = folder, random.Random(0)
        self._articles = data / "articles" if data else ARTICLES
        examples = built_in_examples()

        def written(labels):
            return [example.text for example in examples if example.label in labels]

        self._background = [text for text in written([BACKGROUND]) if text.endswith(".")]
        if data:
            with (data / "gate.csv").open(encoding="utf-8", newline="") as file:
                self._texts = [row["text"] for row in csv.DictReader(file)]
        else:
            self._texts = [
                text
                for labels, n in _MIX.items()
                for text in self._chance.choices(written(labels), k=n)
            ]
        self._chance.shuffle(self._texts)

    def tickets(self, count: int, words: int = 0) -> Path:
        path = self._folder / f"tickets-{count}-{words}.jsonl"
        with path.open("w", encoding="utf-8") as file:
            for n in range(count):
                text = self._distinct(self._padded(self._texts[n % len(self._texts)], words))
                print(json.dumps({"id": f"t{n}", "from": _address(n), "text": text}), file=file)
        return path

    def _padded(self, text: str, words: int) -> str:
        around = []
        while len(" ".join([*around, text]).split()) < words:
            around.append(self._chance.choice(self._background))
        middle = len(around) // 2
        return "\n\n".join(
            filter(None, [" ".join(around[:middle]), text, " ".join(around[middle:])])
        )

    def _distinct(self, text: str) -> str:
        """Stray capitals defeat every cache, and the encoder reads them as the same words."""
        return "".join(c.upper() if self._chance.random() < 0.25 else c for c in text)

    def fill(self, home: Path, customers: int) -> None:
        orders = self._folder / "orders.csv"
        with orders.open("w", encoding="utf-8") as file:
            print("order_id,email,name,total,refunded,status,tracking,balance", file=file)
            for n in range(customers):
                print(f"B{n:06},{_address(n)},Sam Lee,80.00,20.00,shipped,1Z{n:09},5.00", file=file)
        triage(home, "import", "orders", orders)
        triage(home, "import", "customers", orders)
        triage(home, "import", "articles", self._articles)


def _address(number: int) -> str:
    return f"customer{number}@example.com"
