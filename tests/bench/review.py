"""Works a labelled inbox on the review screen, in a pseudo-terminal, and times each key.

Usage: python -m tests.bench.review INBOX
A ticket gets one deciding key if its label says that this is right, and is skipped otherwise.
Exits with 1 if a target is not met.
"""

import csv
import json
import re
import sys
import tempfile
from collections import Counter, defaultdict
from decimal import Decimal
from pathlib import Path
from statistics import median

from tests.bench.processes import triage
from tests.cli.terminal import Terminal
from tests.home import Home
from triage.domain.questions import NEAREST_ARTICLE, NO_ARTICLE

LEAST_SHARE, SLOWEST = 0.6, 0.3
UNJUDGED = "a person's answer, with a draft that no label can judge"
SHEET, ESCAPE = b" quit", "\x1b"
# Tried and cancelled on tickets that are skipped, so that these keys are timed too.
OTHER_KEYS = {
    "f": b"answer:", "w": b"Answer", "o": b"id:", "+": b"add:", "n": b"Note:", "z": b"2w):",
    "l": b"Answer", "v": b"back", "?": b"back", "i": b"Intent:",
}  # fmt: skip


def same_order(one, other):
    return (one or "").lstrip("#") == other.lstrip("#")


def fits(step, label, order):
    """A label is action[:detail][@order], where the detail is an amount, SKUs or a postcode."""
    label, _, own_order = label.partition("@")
    action, _, detail = label.partition(":")
    if step["action"] != action or action == "cancel_subscription":
        return step["action"] == action
    if not same_order(step["order"], own_order or order):
        return False
    if action == "refund":
        return step["amount"] is not None and Decimal(step["amount"]) == Decimal(detail)
    if action == "change_address":
        address = step["args"].get("address", "")
        return detail.replace(" ", "").lower() in address.replace(" ", "").lower()
    return not detail or {line["sku"] for line in step["lines"]} == set(detail.split(","))


def is_the_labelled_plan(steps, mail):
    """Labels leave out the refund that goes with a cancellation."""
    labels = mail["plan"].split("+")
    cancelled = {step["order"] for step in steps if step["action"] == "cancel_order"}
    steps = [s for s in steps if not (s["action"] == "refund" and s["order"] in cancelled)]
    found = (any(fits(step, label, mail["order"]) for step in steps) for label in labels)
    return len(steps) == len(labels) and all(found)


def is_the_labelled_answer(ticket, mail):
    order = (ticket["order"] or {}).get("id")
    return (
        (ticket["intent"], ticket["language"]) == (mail["expect"], mail["lang"])
        and set(mail["article"].split()) <= set(ticket["sources"])
        and (mail["expect"] == "general_question" or same_order(order, mail["order"]))
    )


def key_for(ticket, mail):
    """The key, and the kind of case."""
    if mail["plan"] not in ("", "none"):
        if is_the_labelled_plan(ticket["plan"], mail):
            return "a", "plan, with a doubt" if ticket["doubts"] else "plan"
        return "s", "another plan is needed"
    if mail["expect"] in ("spam", "thanks"):
        return "c", f"closed: {mail['expect']}"
    has_draft = ticket["draft"] and all(step["action"] == "reply" for step in ticket["plan"])
    if mail["expect"] == "person":  # no label says what a person should write
        return "s", UNJUDGED if has_draft else "a person's answer"
    reasons = {reason.partition(":")[0] for reason in ticket["reasons"]}
    if has_draft and NO_ARTICLE not in reasons and is_the_labelled_answer(ticket, mail):
        if NEAREST_ARTICLE not in reasons:
            return "a" if ticket["draft_complete"] else "y", "draft"
        if set(ticket["sources"]) == set(mail["article"].split()):
            return "y", "draft, from the nearest article"
    return "s", "routine, with no complete and right draft"


def work(home, mails, waiting):
    """Gives the kind of each ticket, and the seconds of each press by key."""
    kinds, seconds, others = {}, defaultdict(list), list(OTHER_KEYS.items())
    with Terminal(home, "review", fresh=True) as screen:
        screen.see("q quit")
        while len(kinds) < len(waiting):
            name = re.match(r"(\S+) · waiting", screen.text)[1]
            if name in kinds:  # the key did not clear it
                key, kinds[name] = "s", "the key was refused"
            else:
                key, kinds[name] = key_for(waiting[name], mails[name])
            if key == "s" and others:
                other, drawn = others.pop(0)
                seconds[other].append(screen.timed(other, drawn))
                seconds["Esc"].append(screen.timed(ESCAPE, SHEET))
            seconds[key].append(screen.timed(key, SHEET))
        screen.end("q")
    return kinds, seconds


def is_cleared(home, name, kind, mail):
    """By what was stored, and not by what was pressed."""
    ticket = home.one("show", name)
    if kind.startswith("plan"):
        return is_the_labelled_plan(ticket["actions"], mail) and bool(ticket["replies"])
    if kind.startswith("draft"):
        return ticket["decision"] in ("approve", "reply") and bool(ticket["replies"])
    return kind.startswith("closed") and ticket["decision"] == "close"


def main(inbox):
    with (inbox / "mails.csv").open(encoding="utf-8", newline="") as file:
        mails = {mail["id"]: mail for mail in csv.DictReader(file)}
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        triage(home.path, "import", "orders", inbox / "orders.csv")
        triage(home.path, "import", "articles", inbox / "articles")
        sent = {"created_at": "2026-12-25T09:00:00Z"}  # the day that the labels hold for
        rows = [{k: mail[k] for k in ("id", "from", "subject", "text")} for mail in mails.values()]
        triage(home.path, "batch", home.tickets(*(row | sent for row in rows)))
        waiting = {one["id"]: one for one in triage(home.path, "pending", "--json").lines}
        kinds, seconds = work(home, mails, waiting)
        cleared = {
            name for name, kind in kinds.items() if is_cleared(home, name, kind, mails[name])
        }
    tally = Counter((name not in cleared, kind) for name, kind in kinds.items())
    for (is_left, kind), count in sorted(tally.items()):
        print(f"{count:4} {'left' if is_left else 'one key'}: {kind}")
    presses = sorted(one for times in seconds.values() for one in times)
    print("Slowest by key:", json.dumps({k: round(max(times), 3) for k, times in seconds.items()}))
    share = len(cleared) / len(waiting)
    print(f"{len(cleared)} of {len(waiting)} waiting tickets cleared with one key: {share:.0%}")
    print(f"{len(presses)} keys: median {median(presses):.3f} s, slowest {presses[-1]:.3f} s")
    return share >= LEAST_SHARE and presses[-1] < SLOWEST


if __name__ == "__main__":
    sys.exit(0 if main(Path(sys.argv[1])) else 1)
