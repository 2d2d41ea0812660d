"""The yardsticks: a plain four-node LangGraph program, and the same with the reader.

Usage: python -m tests.bench.baseline keywords|reader TICKETS.jsonl DATABASE
"""

import json
import sqlite3
import sys
from typing import TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.types import interrupt


class State(TypedDict, total=False):
    text: str
    risky: bool
    order: dict
    decision: str
    reply: str


def by_keywords(text):
    return "refund" in text.lower() or "cancel" in text.lower()


def judge_for(kind):
    if kind == "keywords":
        return by_keywords
    from triage.understand.built_in import load_built_in
    from triage.understand.hub import Hub
    from triage.understand.reader import Reader

    reader = Reader(load_built_in(Hub(print), (), words_alone=False))
    return lambda text: bool(reader.read(text)["reasons"])


def main(kind, tickets, database):
    judge = judge_for(kind)
    graph = StateGraph(State)
    graph.add_node("classify", lambda state: {"risky": judge(state["text"])})
    graph.add_node("fetch", lambda state: {"order": {"id": "ORD-4471", "total": "249.00"}})
    graph.add_node("human_review", lambda state: {"decision": interrupt(state["order"])})
    graph.add_node("respond", lambda state: {"reply": f"About {state['order']['id']}."})
    graph.add_edge(START, "classify")
    graph.add_edge("classify", "fetch")
    graph.add_conditional_edges("fetch", lambda s: "human_review" if s["risky"] else "respond")
    graph.add_edge("human_review", "respond")
    graph.add_edge("respond", END)
    connection = sqlite3.connect(database, check_same_thread=False)
    program = graph.compile(checkpointer=SqliteSaver(connection))
    with open(tickets, encoding="utf-8") as lines:  # noqa: PTH123
        for ticket in map(json.loads, lines):
            program.invoke({"text": ticket["text"]}, {"configurable": {"thread_id": ticket["id"]}})
    connection.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
