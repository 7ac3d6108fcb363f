"""A pass and an update of a three-state model for each distribution, ours against Numba's."""

import json
import re
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, special, stats

from common import WORK, best_time, duration, print_table

from . import loops
from .cases import Array
from .densities import DENSITIES, TRIALS, Exponential, General
from .loops import compiled

START = np.full(3, 1 / 3)
MOVES = 0.94 * np.eye(3) + 0.02
# The model that is timed lies this far from the truth, on each link's scale.
OFFSET = 0.05
TARGET = 3.0

Keys = dict[str, list[float]]
# Each distribution's true parameters, and SciPy's distribution with them.
TRUTH: dict[str, tuple[Keys, Callable[..., Any]]] = {
    "normal": ({"mean": [0, 2, 5], "sd": [1, 1.2, 1.5]}, stats.norm),
    "student-t": (
        {"location": [0, 2, 5], "scale": [1, 1.2, 1.5], "df": [3, 5, 8]},
        lambda location, scale, df: stats.t(df, location, scale),
    ),
    "log-normal": (
        {"log_mean": [0, 1, 2], "log_sd": [0.6, 0.5, 0.4]},
        lambda mean, sd: stats.lognorm(sd, scale=np.exp(mean)),
    ),
    "gamma": (
        {"mean": [0.4, 1.5, 5], "sd": [0.4, 1, 2.5]},
        lambda mean, sd: stats.gamma((mean / sd) ** 2, scale=sd * sd / mean),
    ),
    "exponential": ({"mean": [1, 4, 15]}, lambda mean: stats.expon(scale=mean)),
    "weibull": (
        {"scale": [1, 2.5, 6], "shape": [1, 1.7, 3]},
        lambda scale, shape: stats.weibull_min(shape, scale=scale),
    ),
    "beta": (
        {"mean": [0.15, 0.4, 0.7], "precision": [8, 10, 12]},
        lambda mean, precision: stats.beta(mean * precision, (1 - mean) * precision),
    ),
    "von-mises": (
        {"mean": [0, 1, 2.5], "concentration": [4, 3, 2]},
        lambda mean, kappa: stats.vonmises(kappa, mean),
    ),
    "wrapped-cauchy": (
        {"mean": [0, 1, 2.5], "concentration": [0.75, 0.65, 0.55]},
        lambda mean, rho: stats.wrapcauchy(rho, mean),
    ),
    "poisson": ({"rate": [3, 7, 17]}, stats.poisson),
    "negative-binomial": (
        {"mean": [4, 15, 50], "size": [2, 3, 6]},
        lambda mean, size: stats.nbinom(size, size / (size + mean)),
    ),
    "bernoulli": ({"probability": [0.05, 0.4, 0.9]}, stats.bernoulli),
    "binomial": ({"probability": [0.15, 0.35, 0.7]}, lambda p: stats.binom(TRIALS, p)),
    # The odds of the second and the third symbol against the first.
    "categorical": (
        {"second": [0.2, 5, 1], "third": [0.1, 1, 6]},
        lambda *odds: stats.rv_discrete(values=(range(3), np.array([1, *odds]) / (1 + sum(odds)))),
    ),
}


def link(name: str, key: str) -> tuple[Callable[[Array], Array], Callable[[Array], Array]]:
    """A parameter's link and its inverse."""
    unit = [("beta", "mean"), ("wrapped-cauchy", "concentration")]
    if key == "probability" or (name, key) in unit:
        return special.logit, special.expit
    is_real = key == "mean" and name in ("normal", "von-mises", "wrapped-cauchy")
    return (
        (np.asarray, np.asarray) if is_real or key in ("location", "log_mean") else (np.log, np.exp)
    )


@compiled
def exponential_logs(statistics: Any, x: Array, c: Array, out: Array) -> None:
    for t in range(len(x)):
        base, first, second = statistics(x[t])
        for j in range(len(c)):
            out[t, j] = base + c[j, 0] + c[j, 1] * first + c[j, 2] * second


@compiled
def exponential_sums(statistics: Any, x: Array, gamma: Array) -> Array:
    sums = np.zeros((gamma.shape[1], 3))
    for t in range(len(x)):
        _, first, second = statistics(x[t])
        for j in range(len(sums)):
            sums[j, 0] += gamma[t, j]
            sums[j, 1] += gamma[t, j] * first
            sums[j, 2] += gamma[t, j] * second
    return sums


@compiled
def general_logs(shared: Any, density: Any, x: Array, c: Array, kept: Array, out: Array) -> None:
    for t in range(len(x)):
        kept[t, 0], kept[t, 1] = shared(x[t])
        for j in range(len(c)):
            out[t, j] = density(kept[t, 0], kept[t, 1], c[j])


@compiled
def general_sums(slopes: Any, kept: Array, weights: Array, c: Array) -> Array:
    value = first = second = third = 0.0
    for t in range(len(kept)):
        ln, a, b, d = slopes(kept[t, 0], kept[t, 1], c)
        w = weights[t]
        value, first, second, third = value + w * ln, first + w * a, second + w * b, third + w * d
    return np.array([value, first, second, third])


class Loop:
    """The scaled recursions, with an M step by L-BFGS on sufficient statistics or on the data."""

    def __init__(self, density: Exponential | General, x: Array) -> None:
        self.density, self.x = density, x
        self.bounds, self.rows = np.array([0, len(x)]), np.arange(len(x))
        self.table, self.gamma = np.empty((len(x), 3)), np.empty((len(x), 3))
        self.kept = np.empty((len(x), 2))

    def score(self, moves: Array, linked: Array, keep: bool = False) -> float:
        density = self.density
        if isinstance(density, Exponential):
            c = np.array([density.coefficients(*row) for row in linked])
            exponential_logs(density.statistics, self.x, c, self.table)
        else:
            c = np.array([density.constants(*row) for row in linked])
            general_logs(density.shared, density.log_density, self.x, c, self.kept, self.table)
        shift, out = loops.exponentiate(self.table), self.gamma if keep else self.gamma[:0]
        return shift + loops.forward(self.bounds, START, moves, self.table, self.rows, out)

    def update(self, linked: Array) -> Array:
        """The new parameters of the emissions."""
        self.score(MOVES, linked, keep=True)
        loops.backward(self.bounds, MOVES, self.table, self.rows, self.gamma, True)
        density = self.density
        if isinstance(density, General):
            return np.array([self.maximise(density, j, row) for j, row in enumerate(linked)])
        sums = exponential_sums(density.statistics, self.x, self.gamma)

        def loss(row: Array, means: Array) -> float:
            return float(-np.dot(density.coefficients(*row), means))

        states = zip(linked, sums / sums[:, :1], strict=True)
        return np.array([optimize.minimize(loss, row, (it,), "L-BFGS-B").x for row, it in states])

    def maximise(self, density: General, state: int, start: Array) -> Array:
        weights = self.gamma[:, state] / self.gamma[:, state].sum()

        def loss(row: Array) -> tuple[float, Array]:
            c = np.array(density.constants(*row))
            sums = -general_sums(density.slopes, self.kept, weights, c)
            return sums[0], sums[1 : 1 + len(row)]

        return np.asarray(optimize.minimize(loss, start, jac=True, method="L-BFGS-B").x)


def sample(name: str, steps: int) -> Array:
    random, (keys, make) = np.random.default_rng(0), TRUTH[name]
    path = np.cumsum(random.choice(3, steps, p=MOVES[0])) % 3
    states = zip(*keys.values(), strict=True)
    x = np.choose(path, [make(*state).rvs(size=steps, random_state=random) for state in states])
    return np.asarray(np.angle(np.exp(1j * x)) if name == "wrapped-cauchy" else x, float)


def tables(name: str, linked: Array) -> dict[str, Array]:
    """The parameters under the keys of a model file."""
    if name == "categorical":
        return {"probabilities": special.softmax(np.c_[np.zeros(3), linked], axis=1)}
    return {key: link(name, key)[1](it) for key, it in zip(TRUTH[name][0], linked.T, strict=True)}


def write(name: str, linked: Array, x: Array) -> list[Path]:
    keys: dict[str, object] = {key: it.tolist() for key, it in tables(name, linked).items()}
    if name == "binomial":
        keys["trials"] = TRIALS
    elif name == "categorical":
        keys["symbols"] = [0, 1, 2]
    lines = ['states = ["a", "b", "c"]', f"transitions = {MOVES.tolist()}", "[emissions]"]
    lines += ['kind = "independent"', "[emissions.columns.x]", f'distribution = "{name}"']
    lines += [f"{key} = {value}" for key, value in keys.items()]
    model, data = WORK / "columns" / "model.toml", WORK / "columns" / "data.csv"
    model.parent.mkdir(parents=True, exist_ok=True)
    model.write_text("\n".join(lines))
    whole = x.astype(int) if (x == x.round()).all() else x
    data.write_text("\n".join(["x", *map(repr, whole.tolist())]))
    return [model, data]


def row(library: Path, name: str, steps: int) -> tuple[list[str], bool]:
    """A row of the table, and whether the answers agree."""
    linked = np.array([link(name, key)[0](np.array(it)) for key, it in TRUTH[name][0].items()])
    linked = linked.T + OFFSET
    loop = Loop(DENSITIES[name], sample(name, steps))
    files, cells, right = write(name, linked, loop.x), [f"`{name}`"], True
    updated = np.concatenate([it.ravel() for it in tables(name, loop.update(linked)).values()])
    jobs: list[tuple[str, Callable[[], object], list[float], float]] = [
        ("score", lambda: loop.score(MOVES, linked), [loop.score(MOVES, linked)], 1e-9),
        ("update", lambda: loop.update(linked), updated.tolist(), 1e-2),
    ]
    for job, work, answer, tolerance in jobs:
        ours = json.loads(subprocess.check_output([library, job, *files]))
        agrees = np.allclose(ours["answer"][-len(answer) :], answer, tolerance, tolerance)
        theirs = best_time(work)
        ratio = theirs / ours["seconds"]
        verdict = "" if ratio >= TARGET else ", **missed**"
        cells += [duration(theirs), duration(ours["seconds"])]
        cells.append(f"{ratio:.1f}×{verdict}" if agrees else "**wrong**")
        right &= agrees
    return cells, right


def report(library: Path, only: str, steps: int) -> bool:
    """Prints the table, and returns whether every answer agreed."""
    rows = [row(library, name, steps) for name in TRUTH if re.search(only, name)]
    header = ["Distribution", "Pass: Numba", "Ours", "Ratio", "Update: Numba", "Ours", "Ratio"]
    print_table(header, [cells for cells, _ in rows])
    return all(right for _, right in rows)
