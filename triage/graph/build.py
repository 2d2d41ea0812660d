"""The graph. Node names are part of the stored format: renaming one strands paused tickets."""

from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph

from triage.graph.answering import answering_graph
from triage.graph.nodes import Nodes
from triage.graph.state import FollowUp, Input, Output, Replanning, State, Tools

Graph = CompiledStateGraph[State, None, Input, Output]


def build_graph(tools: Tools, saver: BaseCheckpointSaver[str] | None) -> Graph:
    nodes = Nodes(tools)
    graph = StateGraph(State, input_schema=Input, output_schema=Output)
    graph.add_node("classify", nodes.classify)
    graph.add_node("fetch", nodes.fetch)
    graph.add_node("answer", answering_graph(tools))
    graph.add_node("assess", nodes.assess)
    graph.add_node("draft", nodes.draft)
    graph.add_node("human_review", nodes.human_review)
    graph.add_node("respond", nodes.respond)
    graph.add_edge(START, "classify")
    graph.add_edge("classify", "fetch")
    graph.add_conditional_edges("fetch", nodes.after_fetch)
    graph.add_edge("answer", "assess")
    graph.add_conditional_edges("assess", nodes.after_assess)
    graph.add_edge("draft", "human_review")
    graph.add_edge("human_review", "respond")
    graph.add_edge("respond", END)
    return graph.compile(checkpointer=saver)


def follow_up_graph(tools: Tools) -> CompiledStateGraph[FollowUp, None, FollowUp, FollowUp]:
    """A graph of its own, because new input on a paused thread would discard its review."""
    nodes = Nodes(tools)
    graph = StateGraph(FollowUp)
    graph.add_sequence([nodes.read_follow_up, nodes.rank_follow_up])
    graph.add_edge(START, "read_follow_up")
    return graph.compile(checkpointer=False)


def replanning_graph(tools: Tools) -> CompiledStateGraph[Replanning, None, Input, Replanning]:
    nodes = Nodes(tools)
    graph = StateGraph(Replanning, input_schema=Input)
    graph.add_sequence([nodes.classify, nodes.fetch, nodes.replan])
    graph.add_edge(START, "classify")
    return graph.compile(checkpointer=False)


def as_mermaid(tools: Tools) -> str:
    """Drawn from the compiled graphs, with the answering subgraph inside its node."""
    outer = build_graph(tools, None).get_graph().draw_mermaid(with_styles=False)
    inner = answering_graph(tools).get_graph().draw_mermaid(with_styles=False)
    edges = [
        f"\t{line}" for line in inner.splitlines()[1:] if START not in line and END not in line
    ]
    return "\n".join([outer.rstrip(), "\tsubgraph answer", *edges, "\tend"])
