"""Fits data sets with default settings, against the best sound optimum of 50 hmmlearn restarts.

Times are CPU seconds, summed over threads; ours is the whole command. hmmlearn's side takes most
of the time, so it is kept in target/benchmarks until --fresh is given.
"""

import hashlib
import json
import logging
import resource
import subprocess
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common

RESTARTS = 50
WITHIN = 0.01


@dataclass
class Problem:
    """Data, as a T x D array, and the model to fit to it."""

    name: str
    values: Any
    states: int
    kind: str = "diag"


def real() -> Iterator[Problem]:
    """Series that statsmodels ships."""
    import numpy as np
    from statsmodels import datasets

    def load(name: str, *columns: str) -> Any:
        return getattr(datasets, name).load_pandas().data[list(columns)].dropna().to_numpy(float)

    def growth(levels: Any) -> Any:
        return 100 * np.diff(np.log(levels), axis=0)

    yield Problem("Nile", load("nile", "volume"), 2)
    yield Problem("Nile", load("nile", "volume"), 3)
    yield Problem("sunspots", load("sunspots", "SUNACTIVITY"), 4)
    yield Problem("US GDP growth", growth(load("macrodata", "realgdp")), 2)
    yield Problem("US inflation", load("macrodata", "infl"), 3)
    yield Problem("US jobs and rates", load("macrodata", "unemp", "tbilrate"), 4, "full")
    yield Problem("US spending", growth(load("macrodata", "realcons", "realinv")), 3, "tied")
    yield Problem("strike lengths", load("strikes", "duration"), 3, "poisson")
    yield Problem("doctor visits", load("randhie", "mdvis")[:600], 4, "poisson")
    yield Problem("CO2 changes", np.diff(load("co2", "co2")[:500], axis=0), 3)
    yield Problem("German rates", load("interest_inflation", "Dp", "R"), 3, "full")
    yield Problem("El Niño in March", load("elnino", "MAR"), 2)
    yield Problem("US unemployment", load("macrodata", "unemp"), 4)
    yield Problem("El Niño in two months", load("elnino", "JAN", "JUL"), 3, "full")
    yield Problem("US money growth", growth(load("macrodata", "m1")), 3)
    # Those with a star were first run after the search was tuned.
    yield Problem("* US public spending", growth(load("macrodata", "realgovt")), 3)
    yield Problem("* El Niño in October", load("elnino", "OCT"), 3)
    yield Problem("* Danish bond rates", load("danish_data", "ibo", "ide"), 3, "full")
    yield Problem("* US real interest", load("macrodata", "realint"), 4)


def simulated(name: str, states: int, kind: str, steps: int, stay: float, width: int) -> Problem:
    """Data from a random model. `width` is its columns, or its symbols."""
    import numpy as np

    random = np.random.default_rng([states, steps, width])
    chain = stay * np.eye(states) + (1 - stay) * random.dirichlet(np.ones(states), states)
    path = [0]
    for _ in range(steps - 1):
        path.append(random.choice(states, p=chain[path[-1]]))
    values: Any
    if kind == "symbols":
        shows = random.dirichlet(np.full(width, 0.5), states)
        values = np.array([[random.choice(width, p=shows[state])] for state in path])
    elif kind == "poisson":
        values = random.poisson(random.uniform(1, 30, (states, width))[path])
    else:
        means = random.normal(0, 2, (states, width)) * ("volatility" not in name)
        shapes = np.eye(width) * np.exp(random.normal(0, 0.6, (states, 1, width)))
        if kind != "diag":
            shapes += np.tril(random.normal(0, 0.7, (states, width, width)), -1)
        size = (steps, width)
        noise = random.standard_t(4, size) if "tails" in name else random.normal(size=size)
        values = means[path] + np.einsum("tij,tj->ti", shapes[path], noise)
    return Problem(name, values, states, kind)


def problems() -> Iterator[Problem]:
    """Every data set."""
    yield from real()
    yield simulated("sticky", 3, "diag", 800, 0.95, 1)
    yield simulated("restless", 4, "diag", 500, 0.0, 2)
    yield simulated("volatility", 2, "diag", 1500, 0.97, 1)
    yield simulated("heavy tails", 3, "diag", 500, 0.9, 1)
    yield simulated("correlated", 5, "full", 600, 0.85, 3)
    yield simulated("six regimes", 6, "diag", 600, 0.9, 2)
    yield simulated("counts", 5, "poisson", 400, 0.8, 2)
    yield simulated("letters", 3, "symbols", 800, 0.9, 6)
    yield simulated("restless letters", 4, "symbols", 600, 0.2, 10)
    yield simulated("sticky", 5, "diag", 700, 0.93, 1)
    yield simulated("correlated", 4, "full", 450, 0.6, 2)
    yield simulated("counts", 6, "poisson", 350, 0.9, 1)
    yield simulated("letters", 5, "symbols", 700, 0.85, 12)
    yield simulated("* restless", 5, "diag", 650, 0.4, 2)
    yield simulated("* correlated", 3, "full", 900, 0.8, 4)
    yield simulated("* counts", 4, "poisson", 550, 0.7, 3)
    yield simulated("* letters", 4, "symbols", 850, 0.8, 8)


def is_sound(model: Any, values: Any) -> bool:
    """Whether every variance is above that of the data's rounding, as ours must be."""
    import numpy as np

    if not hasattr(model, "covars_"):
        return True
    gaps = [np.diff(np.unique(column)) for column in values.T]
    units = np.array([gap[gap > 1e-9 * gap.max()].min() for gap in gaps]) / 12**0.5
    return bool(np.linalg.eigvalsh(model.covars_ / np.outer(units, units)).min() > 1)


def restart(problem: Problem, seed: int) -> float:
    """ln P of one hmmlearn run with no prior, or minus infinity if it is not sound."""
    from hmmlearn import hmm

    usual = {"n_iter": 500, "tol": 1e-4, "random_state": seed, "implementation": "scaling"}
    values = problem.values
    if problem.kind == "symbols":
        model = hmm.CategoricalHMM(problem.states, **usual)
    elif problem.kind == "poisson":
        model, values = hmm.PoissonHMM(problem.states, **usual), values.astype(int)
    else:
        model = hmm.GaussianHMM(problem.states, problem.kind, covars_prior=0, **usual)
    try:
        score = float(model.fit(values).score(values))
    except ValueError:
        return -float("inf")
    return score if is_sound(model, values) else -float("inf")


def theirs(problem: Problem, fresh: bool) -> tuple[float, float]:
    """hmmlearn's best sound ln P, and its time."""
    from threadpoolctl import threadpool_limits

    key = hashlib.sha256(f"{problem.states}{problem.kind}{problem.values.tolist()}".encode())
    kept = common.WORK / f"fit-{key.hexdigest()[:16]}.json"
    if fresh or not kept.exists():
        restart(problem, 0)
        # On data this small, more threads only add to its time.
        with threadpool_limits(1):
            start = time.process_time()
            best = max(restart(problem, seed) for seed in range(RESTARTS))
        kept.write_text(json.dumps([best, time.process_time() - start]))
    best, seconds = json.loads(kept.read_text())
    return best, seconds


def ours(problem: Problem, binary: Path) -> tuple[float, float]:
    """Our ln P, and our time."""
    names = [f"x{column}" for column in range(problem.values.shape[1])]
    rows = [names, *(map(str, row) for row in problem.values.tolist())]
    data = common.WORK / "fit.csv"
    data.write_text("".join(",".join(row) + "\n" for row in rows))
    flags = {
        "diag": [],
        "poisson": ["--emissions=poisson"],
        "symbols": ["--emissions=categorical"],
    }.get(problem.kind, [f"--covariance={problem.kind}"])
    flags += [f"--states={problem.states}", *(f"--column={name}" for name in names)]
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    command = [str(binary), "train", str(data), "--start=free", "--format=json", *flags]
    done = subprocess.run(command, capture_output=True, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    sound = b"held at the floor" not in done.stderr
    return json.loads(done.stdout)["log_likelihood"] if sound else -float("inf"), seconds


def compare(problem: Problem, binary: Path, fresh: bool) -> list[object]:
    """One row of the table."""
    (peer, peer_time), (own, own_time) = theirs(problem, fresh), ours(problem, binary)
    misses = ["optimum"] * (own < peer - WITHIN) + ["time"] * (own_time > peer_time / 10)
    steps, columns = problem.values.shape
    return [
        problem.name,
        f"{steps} x {columns}",
        f"{problem.states} {problem.kind}",
        f"{peer:.3f}",
        f"{own - peer:+.3f}",
        common.duration(peer_time),
        common.duration(own_time),
        f"{peer_time / own_time:.0f}",
        " and ".join(misses),
    ]


def main() -> None:
    """Prints the table."""
    flags = common.parser(__doc__)
    flags.add_argument("--fresh", action="store_true", help="run hmmlearn again")
    arguments = flags.parse_args()
    common.enter_environment(arguments.python, ["hmmlearn", "statsmodels"])
    warnings.simplefilter("ignore")
    logging.disable()
    common.WORK.mkdir(parents=True, exist_ok=True)
    binary = common.binary(arguments.binary)
    header = ["Data", "Size", "Model", "hmmlearn ln P", "Our gain", "hmmlearn", "hmm-tui", "Ratio"]
    rows = (compare(problem, binary, arguments.fresh) for problem in problems())
    common.print_table([*header, "Miss"], rows)
    print("\n* First run after the search was tuned.")


if __name__ == "__main__":
    main()
