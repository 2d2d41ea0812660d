"""A fake OpenAI-compatible server on loopback.

with FakeLlm("A first draft.", Reply(500)) as server:
    settings = Llm(url=server.url, model="fake")
"""

from tests.servers.endpoint import Endpoint, Reply, Request

TOKENS = 50  # what each completion says it used


def completion(text: str | None, finish_reason: str = "stop", **how: float) -> Reply:
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": TOKENS - 10, "completion_tokens": 10, "total_tokens": TOKENS}
    return Reply(200, {"choices": [choice], "usage": usage}, **how)


class FakeLlm(Endpoint):
    """Gives the drafts or replies in turn, and after them repeats the facts of the prompt."""

    def __init__(self, *replies: str | Reply):
        super().__init__(_repeat_the_facts)
        self.script(*(completion(one) if isinstance(one, str) else one for one in replies))

    def __enter__(self):
        super().__enter__()
        self.url += "/v1"
        return self


def _repeat_the_facts(request: Request) -> Reply:
    if request.path.partition("?")[0] != "/v1/chat/completions":
        return Reply(404, {"error": {"message": "No such path."}})
    facts = request.json["messages"][0]["content"].partition("\nFacts:\n")[2]
    return completion(f"Happy to help. {facts}")
