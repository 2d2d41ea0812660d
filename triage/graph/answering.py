"""The subgraph that answers questions from the help articles."""

import operator
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Send

from triage.domain.questions import Question
from triage.domain.understanding import Understanding
from triage.graph.state import Tools
from triage.models import Passage
from triage.policy.case import Answers, Case, Excerpt, language_of

_MOST_QUESTIONS = 20  # the rest count as unanswered

Update = dict[str, Any]


class Questions(TypedDict):
    case: Case
    understanding: Understanding


class Answered(TypedDict):
    answers: Answers


class Lookup(TypedDict):
    question: str
    query: Question


class Answering(Questions):
    """Never checkpointed: the subgraph does not pause."""

    questions: dict[str, str]  # each with its context
    lookups: list[Lookup]
    found: Annotated[dict[str, list[Passage]], operator.or_]
    chosen: Annotated[dict[str, Passage], operator.or_]
    guesses: NotRequired[dict[str, Passage]]
    refined: NotRequired[bool]
    answers: NotRequired[Answers]


class _Nodes:
    def __init__(self, tools: Tools) -> None:
        self._tools = tools

    def split(self, state: Answering) -> Update:
        library, case, understanding = self._tools.library(), state["case"], state["understanding"]
        asks = understanding["asks"]
        if library is None:
            texts = [ask["text"] for ask in asks if ask["intent"] == "general_question"]
            return {"questions": dict.fromkeys(texts, ""), "lookups": []}
        text, language = "\n\n".join(case["texts"]), language_of(case, understanding)
        questions = library.split(asks, case["subject"], text, language)
        lookups = [{"question": one.text, "query": one} for one in questions[:_MOST_QUESTIONS]]
        return {"questions": {one.text: one.context for one in questions}, "lookups": lookups}

    def fan_out(self, state: Answering) -> list[Send] | Literal["compose"]:
        return [Send("search", lookup) for lookup in state["lookups"]] or "compose"

    def search(self, state: Lookup) -> Update:
        library = self._tools.library()
        return {"found": {state["question"]: library.search(state["query"]) if library else []}}

    def check(self, state: Answering) -> Update:
        library, found = self._tools.library(), state["found"]
        checked = {
            lookup["question"]: library.check(lookup["query"], found[lookup["question"]])
            for lookup in state["lookups"]
            if library
        }
        return {"chosen": {text: passage for text, passage in checked.items() if passage}}

    def after_check(self, state: Answering) -> Literal["refine", "compose"]:
        is_open = len(state["chosen"]) < len(state["found"])
        return "refine" if is_open and not state.get("refined") else "compose"

    def refine(self, state: Answering) -> Update:
        """Also keeps the first search's guesses: those of the second are more often wrong."""
        library, lookups, guesses = self._tools.library(), [], {}
        for lookup in state["lookups"]:
            text, query = lookup["question"], lookup["query"]
            if library is None or text in state["chosen"]:
                continue
            if guess := library.check(query, state["found"][text], guess=True):
                guesses[text] = guess
            if refined := library.refine(query):
                lookups.append({"question": text, "query": refined})
        return {"lookups": lookups, "guesses": guesses, "refined": True}

    def compose(self, state: Answering) -> Update:
        tools, chosen, questions = self._tools, state["chosen"], state["questions"]
        language = language_of(state["case"], state["understanding"])
        sources = _excerpts([chosen[text] for text in questions if text in chosen])
        unanswered = [text for text in questions if text not in chosen]
        wording = None
        if tools.writer and not unanswered:
            texts = [source["text"] for source in sources]
            wording = tools.writer.word("\n".join(questions), texts, language)
        answers: Answers = {
            "sources": sources,
            "unanswered": unanswered,
            "contexts": {text: questions[text] for text in unanswered},
            "worded": wording.text if wording else None,
            "tokens": wording.tokens if wording else 0,
        }
        quoted = state.get("guesses", {}) | chosen
        if guessed := [text for text in unanswered if text in quoted]:
            excerpts = _excerpts([quoted[text] for text in questions if text in quoted])
            answers["guess"] = {"questions": guessed, "sources": excerpts}
        is_foreign = any(source["language"] != language for source in sources)
        if is_foreign and not answers["worded"] and tools.articles.other_language == "hold":
            answers["holds"] = ["The help centre has the answer only in another language."]
        return {"answers": answers}


def _excerpts(passages: list[Passage]) -> list[Excerpt]:
    """Two questions may be answered by the same sentences, which are said once."""
    texts = [passage.text for passage in passages]
    return [
        Excerpt(
            article=passage.article,
            title=passage.title,
            heading=passage.heading,
            text=passage.text,
            language=passage.language,
            url=passage.url,
        )
        for number, passage in enumerate(passages)
        if passage.text not in texts[:number]
        and not any(passage.text in other and passage.text != other for other in texts)
    ]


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
    graph.add_conditional_edges("refine", nodes.fan_out, ["search", "compose"])
    graph.add_edge("compose", END)
    return graph.compile(checkpointer=False)
