"""How our own time and memory follow the non-zeros, the threads, the steps and the words."""

import subprocess
import sys
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from common import WORK, best_time, duration, print_table

from .cases import LETTERS, PASSES, Case, Chain, write_model
from .ours import COMMANDS, Ours

Rows = Iterator[list[str]]
LONG = Case("symbols", 7, "sticky", "long", 1_000_000)
BASES = 100_000_000
# A child's peak memory starts at its parent's, so a small process must be the parent.
PEAK = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def verdict(met: bool) -> str:
    return "yes" if met else "**no**"


def ratio_row(what: str, above: float, below: float, bound: str, limit: float) -> list[str]:
    ratio = above / below
    met = ratio <= limit if bound == "at most" else ratio >= limit
    measured = f"{ratio:.2f}× ({duration(above)} against {duration(below)})"
    return [what, f"{bound} {limit:g}×", measured, verdict(met)]


def sparse(us: Ours) -> Rows:
    """Four times the states is four times the non-zeros, but sixteen times N²."""
    chains: list[Chain] = ["banded", "left-to-right"]
    for chain in chains:
        cases = [Case("symbols", states, chain, "long", 100_000) for states in (256, 64)]
        for job in PASSES:
            large, small = (us.time_library(case, job).seconds for case in cases)
            yield ratio_row(f"256 states against 64, {chain}: {job}", large, small, "at most", 6)


def dense(us: Ours) -> Rows:
    """A pass takes N² multiply-adds a step for each of α or δ, β and the counts that it needs."""
    peak, products = us.peak(), {"score": 1, "viterbi": 1, "posteriors": 2, "update": 3}
    for states, steps in ((64, 400_000), (128, 100_000), (256, 40_000)):
        for job in PASSES:
            seconds = us.time_library(Case("symbols", states, "dense", "long", steps), job).seconds
            share = products[job] * states**2 * steps / seconds / peak
            measured = f"{share:.0%} of {peak / 1e9:.0f} billion a second"
            what = f"Multiply-adds at {states} dense states: {job}"
            yield [what, "at least 70% of the peak", measured, verdict(share >= 0.7)]


def threads(us: Ours) -> Rows:
    for job in PASSES:
        case = replace(LONG, steps=10 * LONG.steps)
        one, two = (us.time_library(case, job, count).seconds for count in (1, 2))
        yield ratio_row(f"One thread against two: {job}", one, two, "at least", 1.7)


def growth(us: Ours) -> Rows:
    for job in PASSES:
        cases = replace(LONG, steps=10 * LONG.steps), LONG
        large, small = (us.time_library(case, job).seconds for case in cases)
        yield ratio_row(f"Ten times the steps: {job}", large, small, "at most", 11)


def memory(us: Ours) -> Rows:
    if us.binary is None:
        return
    genome = WORK / "engine" / "genome.fa"
    if not genome.exists():
        genome.parent.mkdir(parents=True, exist_ok=True)
        random, letters = np.random.default_rng(0), np.frombuffer(LETTERS.encode(), np.uint8)
        with genome.open("wb") as out:
            out.write(b">genome\n")
            for gc in random.choice([0.2, 0.3], BASES // 8000):
                lines = random.choice(letters, (100, 81), p=[0.5 - gc, gc, gc, 0.5 - gc])
                lines[:, -1] = ord("\n")
                out.write(lines.tobytes())
    limit = (3 * BASES + 50e6) / 1e6
    for words in (COMMANDS["score"], COMMANDS["viterbi"], COMMANDS["update"]):
        command = [sys.executable, "-c", PEAK, str(us.binary), *words, "gc", str(genome)]
        unit = 1 if sys.platform == "darwin" else 1024
        peak = int(subprocess.check_output(command)) * unit / 1e6
        what = f"Memory on 100 million bases: `{words[0]}`"
        yield [
            what,
            f"at most {limit:.0f} MB",
            f"{peak:.0f} MB",
            verdict(peak <= limit),
        ]


def opening(us: Ours) -> Rows:
    """A tagger whose every word has been seen with two tags."""
    if us.binary is None:
        return
    random, path = np.random.default_rng(0), WORK / "engine" / "tagger.toml"
    tags, words = [f"tag{at}" for at in range(45)], np.array([f"word{at}" for at in range(50_000)])
    rows = {}
    for at, tag in enumerate(tags):
        seen = np.concatenate([words[at::45], words[(at + 1) % 45 :: 45]])
        shares = 0.9 * random.dirichlet(np.ones(len(seen)))
        rows[tag] = dict(zip(seen.tolist(), shares.tolist(), strict=True))
    unlisted = [0.1 / (len(words) - len(row)) for row in rows.values()]
    emissions = {"symbols": words.tolist(), "unlisted": unlisted, "probabilities": rows}
    moves = random.dirichlet(np.ones(45), 45).tolist()
    write_model(path, {"states": tags, "transitions": moves, "emissions": emissions})
    command = [str(us.binary), "score", str(path), "--obs", "word1 word2"]
    seconds = best_time(lambda: subprocess.check_output(command))
    yield [
        "Opening 45 tags and 50,000 words",
        "at most 300 ms",
        duration(seconds),
        verdict(seconds <= 0.3),
    ]


def report(us: Ours, parts: list[str]) -> None:
    known = {part.__name__: part for part in (sparse, dense, threads, growth, memory, opening)}
    rows = (row for part in parts for row in known[part](us))
    print_table(["What", "Target", "Measured", "Met"], rows)
