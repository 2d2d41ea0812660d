"""The subgraph that answers questions from the help articles."""

import operator
from dataclasses import asdict
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Send

from triage.domain.understanding import Understanding
from triage.graph.state import Tools
from triage.models import Passage
from triage.policy.case import Answers

_MOST_QUESTIONS = 20  # the rest count as unanswered

Update = dict[str, Any]


class Questions(TypedDict):
    understanding: Understanding


class Answered(TypedDict):
    answers: Answers


class Lookup(TypedDict):
    question: str
    query: str


class Answering(Questions):
    """Never checkpointed: the subgraph does not pause."""

    questions: list[str]
    lookups: list[Lookup]
    found: Annotated[dict[str, list[Passage]], operator.or_]
    chosen: Annotated[dict[str, Passage], operator.or_]
    refined: NotRequired[bool]
    answers: NotRequired[Answers]


class _Nodes:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools

    def split(self, state: Answering) -> Update:
        library = self._tools.library()
        asks = state["understanding"]["asks"]
        texts = [ask["text"] for ask in asks if ask["intent"] == "general_question"]
        if library is None:
            return {"questions": texts, "lookups": []}
        questions = list(dict.fromkeys(part for text in texts for part in library.split(text)))
        lookups = [{"question": text, "query": text} for text in questions[:_MOST_QUESTIONS]]
        return {"questions": questions, "lookups": lookups}

    def fan_out(self, state: Answering) -> list[Send] | Literal["compose"]:
        return [Send("search", lookup) for lookup in state["lookups"]] or "compose"

    def search(self, state: Lookup) -> Update:
        library = self._tools.library()
        return {"found": {state["question"]: library.search(state["query"]) if library else []}}

    def check(self, state: Answering) -> Update:
        library = self._tools.library()
        asked = [lookup["question"] for lookup in state["lookups"]]
        checked = {text: library and library.check(text, state["found"][text]) for text in asked}
        return {"chosen": {text: passage for text, passage in checked.items() if passage}}

    def after_check(self, state: Answering) -> Literal["refine", "compose"]:
        is_open = len(state["chosen"]) < len(state["found"])
        return "refine" if is_open and not state.get("refined") else "compose"

    def refine(self, state: Answering) -> Update:
        library = self._tools.library()
        still_open = [text for text in state["found"] if text not in state["chosen"]]
        lookups = [
            {"question": text, "query": library.refine(text)} for text in still_open if library
        ]
        return {"lookups": lookups, "refined": True}

    def compose(self, state: Answering) -> Update:
        chosen, questions = state["chosen"], state["questions"]
        passages = list(dict.fromkeys(chosen[text] for text in questions if text in chosen))
        unanswered = [text for text in questions if text not in chosen]
        wording = None
        if self._tools.writer and not unanswered:
            wording = self._tools.writer.word("\n".join(questions), [p.text for p in passages])
        return {
            "answers": {
                "sources": [asdict(passage) for passage in passages],
                "unanswered": unanswered,
                "worded": wording.text if wording else None,
                "tokens": wording.tokens if wording else 0,
            }
        }


def answering_graph(tools: Tools) -> CompiledStateGraph[Answering, None, Questions, Answered]:
    nodes = _Nodes(tools)
    graph = StateGraph(Answering, input_schema=Questions, output_schema=Answered)
    graph.add_node("split", nodes.split)
    graph.add_node("search", nodes.search, input_schema=Lookup)
    graph.add_node("check", nodes.check)
    graph.add_node("refine", nodes.refine)
    graph.add_node("compose", nodes.compose)
    graph.add_edge(START, "split")
    graph.add_conditional_edges("split", nodes.fan_out, ["search", "compose"])
    graph.add_edge("search", "check")
    graph.add_conditional_edges("check", nodes.after_check)
    graph.add_conditional_edges("refine", nodes.fan_out, ["search"])
    graph.add_edge("compose", END)
    return graph.compile(checkpointer=False)
