"""Times inputs that are hard for their size against easy ones, in processor time on one thread."""

import math
import random
import re
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import common

WORK = common.WORK / "hard-inputs"
Run = Callable[[str], common.Usage]


@dataclass
class Job:
    """A hard command and an easy one, with the most times as long that the hard one may take."""

    name: str
    hard: str
    easy: str
    target: float | None
    most_megabytes: float = math.inf


def write(name: str, text: str) -> None:
    (WORK / name).write_text(text, encoding="utf-8")


def missing_cells(_: Run) -> Iterator[Job]:
    """Three states with 20 correlated columns, over 5,000 steps."""
    rng, names, state = random.Random(1), [f"c{column}" for column in range(20)], 0
    means = [[rng.gauss(0, 1) for _ in names] for _ in range(3)]
    loadings = [[rng.gauss(0, 1) for _ in names] for _ in range(3)]
    rows = []
    for _step in range(5000):
        state, shared = (state + (rng.random() < 0.03)) % 3, rng.gauss(0, 1)
        pairs = zip(means[state], loadings[state], strict=True)
        rows.append([f"{rng.gauss(mean + loading * shared, 1):.4f}" for mean, loading in pairs])
    for percent in (0, 5, 20):
        kept = ([cell if 100 * rng.random() >= percent else "" for cell in row] for row in rows)
        write(f"missing{percent}.csv", "\n".join(map(",".join, [names, *kept])))
    fit = "train missing{}.csv --states 3 {} " + " ".join(f"--column {name}" for name in names)
    for flags, percent, target in [
        ("--covariance full", 5, 5),
        ("--covariance tied", 5, 5),
        ("--covariance full", 20, None),
    ]:
        name = f"A fit with `{flags}`: {percent}% of cells missing, against none"
        yield Job(name, fit.format(percent, flags), fit.format(0, flags), target)


def large_counts(run: Run) -> Iterator[Job]:
    """Two states that overlap, over 20,000 steps."""
    chain = 'states = ["a", "b"]\ntransitions = [[0.95, 0.05], [0.05, 0.95]]\n'
    for name, small, large in [
        ("poisson", "rate = [5, 12]", "rate = [1e9, 1.00005e9]"),
        ("negative-binomial", "mean = [5, 12], size = 8", "mean = [1e9, 1.0002e9], size = 1e8"),
        (
            "binomial",
            "probability = [0.3, 0.5], trials = 40",
            "probability = [0.5, 0.50003], trials = 2e9",
        ),
    ]:
        for size, keys in (("small", small), ("large", large)):
            column = f'columns.x = {{ distribution = "{name}", {keys} }}'
            write(f"{size}.toml", f'{chain}[emissions]\nkind = "independent"\n{column}')
            run(f"sample {size}.toml --length 20000 -o {size}.csv")
        hard, easy = (f"diagnose {size}.toml {size}.csv" for size in ("large", "small"))
        yield Job(f"`diagnose`, {name}: counts of 10⁹, against small ones", hard, easy, 3)


def long_stays(run: Run) -> Iterator[Job]:
    """Three Gaussian states with negative-binomial stays."""
    states = """states = ["a", "b", "c"]
        emissions = { kind = "gaussian", means = [0, 2, 4], variances = [1, 1, 1] }\n"""
    plain = "transitions = [[0.9, 0.05, 0.05], [0.05, 0.9, 0.05], [0.05, 0.05, 0.9]]"
    write("plain.toml", states + plain)
    for stay in (10, 100, 500, 2000):
        chances = [5 / (4 + share * stay) for share in (0.8, 1.2, 1)]
        durations = f"""transitions = [[0, 0.5, 0.5], [0.5, 0, 0.5], [0.5, 0.5, 0]]
            [durations]
            kind = "negative-binomial"
            successes = [5, 5, 5]
            probabilities = {chances}
            max = {6 * stay}"""
        write(f"stays{stay}.toml", states + durations)
        run(f"sample stays{stay}.toml --length 20000 -o stays{stay}.txt")
    for kind, stay, target in [
        ("negative-binomial", 500, 5),
        ("poisson", 500, 5),
        ("table", 500, 5),
        ("negative-binomial", 2000, None),
    ]:
        fit = "train stays{}.txt --states 3 --durations " + kind
        name = f"A fit with `--durations {kind}`: stays of {stay:,}, against 10"
        yield Job(name, fit.format(stay), fit.format(10), target)
    for stay in (10, 100, 500):
        decode = f"decode stays{stay}.toml stays{stay}.txt"
        name = f"`decode --top 5` with stays of {stay}, against Viterbi"
        yield Job(name, f"{decode} --top 5", f"{decode} --segments", 15)
    run("sample plain.toml --length 1000000 -o plain.txt")
    for stay in (10, 500):
        run(f"sample stays{stay}.toml --length 1000000 -o million.txt")
        name = f"`diagnose`, a million steps: stays of {stay}, against a plain model"
        yield Job(
            name, f"diagnose stays{stay}.toml million.txt", "diagnose plain.toml plain.txt", 5
        )


def sparse_ring(run: Run) -> Iterator[Job]:
    """A ring in which each state stays or moves on."""
    for size in (1000, 4000):
        names = [f"s{state}" for state in range(size)]
        moves = zip(names, [*names[1:], names[0]], strict=True)
        lines = [
            f"states = {names}",
            *(f"transitions.{own} = {{ {own} = 0.6, {then} = 0.4 }}" for own, then in moves),
            f'[emissions]\nkind = "gaussian"\nmeans = {[state % 7 for state in range(size)]}',
            f"variances = {[1] * size}",
        ]
        write(f"ring{size}.toml", "\n".join(lines))
        run(f"sample ring{size}.toml --length 10000 -o ring{size}.txt")
    for name, command, target, megabytes in [
        ("`predict --steps 1000`", "predict ring{0}.toml --obs 1 --steps 1000", 6, math.inf),
        (
            "Three updates on 10,000 steps",
            "train ring{0}.toml ring{0}.txt --iterations 3 --tolerance 0 -o trained.toml",
            6,
            math.inf,
        ),
        # JSON holds the zeros too, so it is 16 times as long.
        ("`convert` to JSON", "convert ring{0}.toml ring{0}.json", None, 500),
        ("`convert` from JSON", "convert ring{0}.json back.toml", None, 500),
    ]:
        hard, easy = command.format(4000), command.format(1000)
        yield Job(f"{name}: a ring of 4,000 states, against 1,000", hard, easy, target, megabytes)


def main() -> int:
    """Prints the table, and fails if a target is missed."""
    flags = common.parser(__doc__)
    flags.add_argument("--only", default="", metavar="REGEX", help="run only the rows that match")
    args = flags.parse_args()
    binary: Path = common.binary(args.binary)
    WORK.mkdir(parents=True, exist_ok=True)
    missed = []

    def run(words: str) -> common.Usage:
        threads = [] if words.startswith("convert") else ["--threads", "1"]
        return common.least_usage([binary, *words.split(), *threads], WORK)

    def row(job: Job) -> list[str]:
        hard, easy = run(job.hard), run(job.easy)
        ratio = hard.processor_seconds / easy.processor_seconds
        targets = [f"{job.target}×"] if job.target else []
        targets += [f"{job.most_megabytes} MB"] if job.most_megabytes < math.inf else []
        if ratio > (job.target or math.inf) or hard.peak_megabytes > job.most_megabytes:
            missed.append(job.name)
            targets.append("missed")
        times = [common.duration(it.processor_seconds) for it in (hard, easy)]
        return [
            job.name,
            *times,
            f"{ratio:.1f}×",
            f"{hard.peak_megabytes:.0f} MB",
            ", ".join(targets),
        ]

    groups = (missing_cells, large_counts, long_stays, sparse_ring)
    jobs = (job for group in groups for job in group(run) if re.search(args.only, job.name))
    common.print_table(["Job", "Hard", "Easy", "Ratio", "Memory", "Target"], map(row, jobs))
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
