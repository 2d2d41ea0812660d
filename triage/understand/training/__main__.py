"""Rebuilds the shipped models: python -m triage.understand.training [english multilingual words]"""

import sys

import numpy as np

from triage.understand.hub import Hub
from triage.understand.networks import BASES, SHIPPED
from triage.understand.training import corpus
from triage.understand.training.calibration import calibrate
from triage.understand.training.finetune import Recipe, finetune
from triage.understand.training.words import fit_words

RECIPES = {
    "english": Recipe(rank=32, epochs=6, english_only=True, other_share=0.15),
    "multilingual": Recipe(rank=16, epochs=5, english_only=False, other_share=0.3),
}


def main(kinds: list[str]) -> None:
    hub, mails = Hub(print), corpus.load(held_out=False)
    for kind in kinds or [*RECIPES, "words"]:
        print(f"Training {kind} on {len(mails):,} marked mails and sentences")
        if kind in RECIPES:
            arrays = finetune(hub.fetch(BASES[kind]), mails, RECIPES[kind], print)
        else:
            arrays = fit_words(mails)
        np.savez_compressed(SHIPPED / f"{kind}.npz", allow_pickle=False, **arrays)
        print(calibrate(hub, kind))


if __name__ == "__main__":
    main(sys.argv[1:])
