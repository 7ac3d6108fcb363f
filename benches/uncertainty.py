"""Measures how often `summary`'s 95% intervals cover the truth, and what `summary` and `report` cost."""

import json
import math
import random
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common

STEPS = 2000
CHAIN = 'states = ["a", "b"]\ntransitions = [[0.9, 0.1], [0.2, 0.8]]\n'
LEAVING = (0.1, 0.2)


@dataclass
class Design:
    """A true model, and an independent way to draw its values from a state and a covariate."""

    name: str
    keys: str
    draw: Callable[[random.Random, int, float], object]
    # The effect of the covariate on the log-odds of leaving each state.
    leaving_effects: tuple[float, float] = (0.0, 0.0)


DESIGNS = [
    Design(
        "Symbols",
        '[emissions]\nsymbols = ["p", "q", "r"]\nprobabilities = [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]',
        lambda rng, state, _: rng.choices("pqr", [(7, 2, 1), (1, 2, 7)][state])[0],
    ),
    Design(
        "Gaussian",
        '[emissions]\nkind = "gaussian"\nmeans = [0, 3]\nvariances = [1, 2.25]',
        lambda rng, state, _: rng.gauss(3 * state, 1 + state / 2),
    ),
    Design(
        "Gamma",
        '[emissions]\nkind = "independent"\n'
        'columns.y = { distribution = "gamma", mean = [1, 6], sd = [1, 3] }',
        lambda rng, state, _: rng.gammavariate((1, 4)[state], (1, 1.5)[state]),
    ),
    Design(
        "Effects on the moves and the means",
        "effects.transitions.x = [[0, 0.8], [-0.5, 0]]\n"
        '[emissions]\nkind = "gaussian"\nmeans = [0, 3]\nvariances = [1, 1]\n'
        "effects.means.x = [0.5, -0.3]",
        lambda rng, state, x: rng.gauss(3 * state + (0.5, -0.3)[state] * x, 1),
        (0.8, -0.5),
    ),
]


def table(design: Design, seed: int, steps: int) -> str:
    """One sequence of the design, as CSV."""
    rng, lines = random.Random(seed), ["y,x"]
    state = rng.randrange(2)
    for _ in range(steps):
        x = rng.gauss(0, 1)
        odds = LEAVING[state] / (1 - LEAVING[state]) * math.exp(design.leaving_effects[state] * x)
        state ^= rng.random() < odds / (1 + odds)
        lines.append(f"{design.draw(rng, state, x)},{x}")
    return "\n".join(lines) + "\n"


def coverings(truth: Any, lower: Any, upper: Any) -> Iterator[bool]:
    """For each number that has an interval, whether that holds the truth."""
    if isinstance(truth, dict):
        for key in truth.keys() - {"start"}:
            yield from coverings(truth[key], lower[key], upper[key])
    elif isinstance(truth, list):
        for parts in zip(truth, lower, upper, strict=True):
            yield from coverings(*parts)
    elif isinstance(lower, float):
        yield lower <= truth <= upper


def main() -> None:
    flags = common.parser(__doc__)
    flags.add_argument("--samples", type=int, default=400, help="data sets for each design")
    arguments = flags.parse_args()
    binary = common.binary(arguments.binary)
    folder = Path(tempfile.mkdtemp())

    def run(*words: str) -> bytes:
        return subprocess.run([binary, *words], cwd=folder, capture_output=True, check=True).stdout

    def prepare(design: Design, seed: int, steps: int) -> None:
        (folder / "true.toml").write_text(f'{CHAIN}{design.keys}\n[data]\ncolumns = ["y"]\n')
        (folder / "data.csv").write_text(table(design, seed, steps))
        run("train", "true.toml", "data.csv", "-o", "fit.toml")

    def coverage(design: Design) -> list[object]:
        covered: list[bool] = []
        for seed in range(arguments.samples):
            prepare(design, seed, STEPS)
            given = run("train", "true.toml", "data.csv", "--iterations", "0", "--format", "json")
            found = json.loads(run("summary", "fit.toml", "data.csv", "--format", "json"))
            covered += coverings(json.loads(given)["model"], found["lower"], found["upper"])
        return [design.name, f"{len(covered):,}", f"{sum(covered) / len(covered):.1%}"]

    def seconds(*words: str) -> float:
        def once() -> float:
            start = time.perf_counter()
            run(words[0], "fit.toml", "data.csv", *words[1:])
            return time.perf_counter() - start

        return min(once() for _ in range(3))

    def cost(design: Design) -> list[object]:
        prepare(design, 0, 1_000_000)
        scored = json.loads(run("score", "fit.toml", "data.csv", "--format", "json"))
        few, many = (seconds("train", "--tolerance", "0", "--iterations", it) for it in ("1", "11"))
        summary, diagnose = seconds("summary"), seconds("diagnose")
        passes = (summary - seconds("score")) / ((many - few) / 10) / scored["parameters"]
        report = seconds("report", "-o", "report.html") / (summary + diagnose)
        return [design.name, common.duration(summary), f"{passes:.2f}", f"{report:.2f}×"]

    common.print_table(["Model", "Intervals", "Cover the truth"], map(coverage, DESIGNS))
    header = ["A million steps", "`summary`", "Passes for each parameter", "`report` against both"]
    common.print_table(header, map(cost, DESIGNS))


if __name__ == "__main__":
    main()
