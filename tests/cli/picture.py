"""Prints docs/review.svg: the review screen on the sample day, as a terminal drew it."""

import tempfile
from html import escape
from itertools import groupby
from pathlib import Path

from tests.cli.terminal import Terminal
from tests.home import ROOT, Home

COLOURS = {"red": "#ff7b72", "brown": "#e3b341", "green": "#7ee787", "cyan": "#56d4dd"}
WIDE, HIGH, MARGIN = 9, 19, 14


def picture(screen):
    rows = max(n for n, line in enumerate(screen.display) if line.strip()) + 1
    size = f'width="{80 * WIDE + 2 * MARGIN}" height="{rows * HIGH + 2 * MARGIN}"'
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="monospace" font-size="15">',
        f'<rect {size} rx="8" fill="#161b22"/>',
    ]
    for row in range(rows):
        cells = [(column, screen.buffer[row][column]) for column in range(80)]
        for (colour, bold), run in groupby(cells, lambda cell: (cell[1].fg, cell[1].bold)):
            columns, letters = zip(*((column, cell.data) for column, cell in run), strict=True)
            if words := "".join(letters).strip().replace(" ", "\N{NO-BREAK SPACE}"):
                start = columns[letters.index(words[0])]
                lines.append(
                    f'<text x="{MARGIN + start * WIDE}" y="{MARGIN + 14 + row * HIGH}" '
                    f'textLength="{len(words) * WIDE}" fill="{COLOURS.get(colour, "#e6edf3")}" '
                    f'font-weight="{700 if bold else 400}">{escape(words)}</text>'
                )
    return "\n".join([*lines, "</svg>"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        home = Home(Path(folder))
        home("batch", ROOT / "tickets")
        home("assign", "ticket-8836", "sam")
        with Terminal(home, "review", "--assignee", "sam") as terminal:
            terminal.see("q quit")
            print(picture(terminal.screen))
