"""Judges a batch's next messages in a second process, while this one runs the graph.

The helper only saves time: it holds no data, and what it can't do is done here.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from typing import IO, Any

from triage import settings
from triage.classify.encoder import load_encoder
from triage.classify.gate import Gate, load_gate
from triage.classify.model import Floats
from triage.models import Judgement

Message = tuple[str, str]  # its text and subject
Parcel = tuple[Message, ...]
Judged = dict[Message, tuple[Judgement, dict[str, Floats]]]  # with vectors for the article search

_PARCEL = 5
_PARCELS_KEPT = 40
# The helper must find this very package, whatever the working directory holds.
_START = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


class Ahead:
    """A Judge that gives just what its gate would."""

    def __init__(self, gate: Gate, classifier: settings.Classifier, trained: bytes | None) -> None:
        self._gate = gate
        self._parcels: dict[Parcel, Future[Judged]] = {}
        self._courier = ThreadPoolExecutor(max_workers=1)
        self._helper = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *sys.path],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._courier.submit(self._exchange, (classifier, trained, gate.name))

    def expect(self, messages: Sequence[Message]) -> None:
        for start in range(0, len(messages), _PARCEL):
            parcel = tuple(messages[start : start + _PARCEL])
            if parcel not in self._parcels:
                self._parcels[parcel] = self._courier.submit(self._exchange, parcel)
        for parcel in list(self._parcels)[:-_PARCELS_KEPT]:
            self._parcels.pop(parcel).cancel()

    def judge(self, text: str, subject: str = "") -> Judgement:
        message = (text, subject)
        parcel = next((parcel for parcel in self._parcels if message in parcel), None)
        if parcel is None:
            return self._gate.judge(text, subject)
        # With long mail the helper falls behind, and then this process takes a share.
        while not self._parcels[parcel].done() and self._take_over_next():
            pass
        judged = self._parcels[parcel].result()
        if message not in judged:
            return self._gate.judge(text, subject)
        judgement, questions = judged[message]
        for question, vector in questions.items():
            if self._gate.encoder:
                self._gate.encoder.remember(question, vector)
        return judgement

    def _take_over_next(self) -> bool:
        for parcel, future in self._parcels.items():
            if future.cancel():
                self._parcels[parcel] = Future()
                self._parcels[parcel].set_result(_judge_each(self._gate, parcel))
                return True
        return False

    def _exchange(self, request: object) -> Judged:
        assert self._helper.stdin and self._helper.stdout
        try:
            _send(request, self._helper.stdin)
            return dict(pickle.load(self._helper.stdout))
        except (OSError, EOFError, pickle.PickleError):
            return {}

    def close(self) -> None:
        self._helper.kill()
        self._courier.shutdown(cancel_futures=True)
        with suppress(OSError), self._helper:  # closes the pipes
            pass
        self._helper.wait()


def _send(value: Any, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def _judge_each(gate: Gate, parcel: Parcel) -> Judged:
    judged = {}
    for message in parcel:
        with suppress(Exception):  # it fails again in its own ticket, which then waits
            judgement = gate.judge(*message)
            asked = [ask.text for ask in judgement.asks if ask.intent == "general_question"]
            vectors = {text: gate.encoder.encode([text])[0] for text in asked if gate.encoder}
            judged[message] = judgement, vectors
    return judged


def serve() -> None:
    """The helper. It ends when its input does, so it can't outlive a killed batch."""
    if sys.platform != "win32":
        os.nice(10)  # a reviewer's command comes first
    requests, answers = sys.stdin.buffer, sys.stdout.buffer
    classifier, trained, name = pickle.load(requests)
    # Anything to say means that this gate would not be the same as the batch's own.
    gate = load_gate(classifier, load_encoder(classifier.model, sys.exit), trained, sys.exit)
    if gate.name == name:
        _send({}, answers)
        with suppress(EOFError):
            while True:
                _send(_judge_each(gate, pickle.load(requests)), answers)
