"""One pass with transitions that depend on two covariates, against a Numba loop."""

import json
import subprocess
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from common import WORK, best_time, duration, print_table

from .cases import Array
from .loops import compiled

STEPS = {2: 1_000_000, 4: 400_000, 8: 100_000, 16: 40_000}
SYMBOLS, TERMS, TARGET = 6, ["x", "z"], 3


@compiled
def fill_matrix(base: Array, effects: Array, terms: Array, matrix: Array) -> None:
    """The transition matrix at one step. Like most such loops, it does not guard against overflow."""
    for i in range(len(base)):
        total = 0.0
        for j in range(len(base)):
            log = base[i, j]
            for k in range(len(terms)):
                log += effects[k, i, j] * terms[k]
            matrix[i, j] = np.exp(log)
            total += matrix[i, j]
        for j in range(len(base)):
            matrix[i, j] /= total


@compiled
def score(base: Array, effects: Array, shows: Array, terms: Array, symbols: Array) -> float:
    states = len(base)
    matrix, last = np.empty((states, states)), np.empty(states)
    alpha, log_likelihood = np.full(states, 1 / states), 0.0
    for t in range(len(symbols)):
        if t > 0:
            fill_matrix(base, effects, terms[t], matrix)
            last, alpha = alpha, last
            alpha[:] = 0.0
            for i in range(states):
                for j in range(states):
                    alpha[j] += last[i] * matrix[i, j]
        total = 0.0
        for j in range(states):
            alpha[j] *= shows[j, symbols[t]]
            total += alpha[j]
        for j in range(states):
            alpha[j] /= total
        log_likelihood += np.log(total)
    return log_likelihood


@compiled
def viterbi(base: Array, effects: Array, shows: Array, terms: Array, symbols: Array) -> float:
    states, logs = len(base), np.log(shows)
    row, last = np.empty(states), np.empty(states)
    delta = logs[:, symbols[0]] - np.log(states)
    sources = np.zeros((len(symbols), states), np.uint8)
    for t in range(1, len(symbols)):
        last, delta = delta, last
        delta[:] = -1e300
        for i in range(states):
            total = 0.0
            for j in range(states):
                row[j] = base[i, j]
                for k in range(terms.shape[1]):
                    row[j] += effects[k, i, j] * terms[t, k]
                total += np.exp(row[j])
            leaving = last[i] - np.log(total)
            for j in range(states):
                if leaving + row[j] > delta[j]:
                    delta[j], sources[t, j] = leaving + row[j], i
        for j in range(states):
            delta[j] += logs[j, symbols[t]]
    path = np.full(len(symbols), delta.argmax(), np.uint8)
    for t in range(len(symbols) - 1, 0, -1):
        path[t - 1] = sources[t, path[t]]
    return float(delta.max())


def make_case(states: int, folder: Path) -> tuple[Array, ...]:
    """Writes a model and its data, and returns the same as the loops' arguments."""
    random = np.random.default_rng(states)
    transitions = 0.8 * np.eye(states) + 0.2 * random.dirichlet([3] * states, states)
    effects = random.normal(0, 0.5, (len(TERMS), states, states)) * (1 - np.eye(states))
    shows = random.dirichlet([1] * SYMBOLS, states)
    terms = random.normal(size=(STEPS[states], len(TERMS))).round(3)
    symbols = random.integers(SYMBOLS, size=STEPS[states])
    lines = [
        f"states = {json.dumps([f's{state}' for state in range(states)])}",
        f"transitions = {transitions.tolist()}",
        *(f"effects.transitions.{it} = {effects[k].tolist()}" for k, it in enumerate(TERMS)),
        'data.columns = ["symbol"]',
        f"emissions.symbols = {json.dumps([f'o{symbol}' for symbol in range(SYMBOLS)])}",
        f"emissions.probabilities = {shows.tolist()}",
    ]
    rows = (f"o{symbol},{x},{z}\n" for symbol, (x, z) in zip(symbols, terms, strict=True))
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "model.toml").write_text("\n".join(lines) + "\n")
    (folder / "data.csv").write_text("symbol,x,z\n" + "".join(rows))
    return np.log(transitions), effects, shows, terms, symbols


def rows(library: Path) -> Iterator[list[object]]:
    for states, steps in STEPS.items():
        folder = WORK / f"varying-{states}"
        arguments = make_case(states, folder)
        for job, loop in (("score", score), ("viterbi", viterbi)):
            command: list[str | Path] = [library, job, folder / "model.toml", folder / "data.csv"]
            ours = json.loads(subprocess.check_output(command, env={"RAYON_NUM_THREADS": "1"}))
            np.testing.assert_allclose(ours["answer"], loop(*arguments), rtol=1e-9)
            theirs = best_time(partial(loop, *arguments))
            lead = theirs / ours["seconds"]
            times = [duration(theirs), duration(ours["seconds"])]
            yield [
                states,
                f"{steps:,}",
                job,
                *times,
                f"{lead:.1f}×",
                "yes" if lead >= TARGET else "**no**",
            ]


def report(library: Path) -> None:
    """Both sides use one thread."""
    print_table(["States", "Steps", "Job", "Numba", "Library", "Lead", f"{TARGET}×"], rows(library))
