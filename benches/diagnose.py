"""How often `diagnose` doubts a wrong model, and how often it doubts a true one.

Each trial draws data with NumPy, fits a model to it with `train`, and diagnoses that fit, as an
analyst would. It prints the tables of docs/performance.md.
"""

import json
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import common

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    Array = NDArray[np.float64]

# The data's two states each stay with this probability.
STAY = 0.95


@dataclass
class Case:
    """Data to draw, the model to fit, and the words of the right doubt, if there should be one."""

    name: str
    draw: "Callable[[np.random.Generator, Array], Array]"
    emissions: str = "gaussian"
    words: tuple[str, ...] = ()


def autoregressive(noise: "Array", coefficient: float) -> "Array":
    """AR(1) values that `noise` drives."""
    for step in range(1, len(noise)):
        noise[step] += coefficient * noise[step - 1]
    return noise


def with_outlier(values: "Array") -> "Array":
    """`values`, with step 137 raised by 7."""
    values[136] += 7
    return values


def cases() -> list[Case]:
    """Every case. A draw gets a generator and the states, which are 0 or 1."""
    import numpy as np

    def normal(random: np.random.Generator, states: "Array") -> "Array":
        return random.normal(5 * states, 1)

    def counts(random: np.random.Generator, rates: "Array") -> "Array":
        return random.poisson(rates).astype(float)

    def regular(random: np.random.Generator, states: "Array") -> "Array":
        stays = 1 + random.poisson(9, len(states))
        return normal(
            random, np.repeat(np.arange(len(stays), dtype=float) % 2, stays)[: len(states)]
        )

    return [
        Case("Normal, 5 sd apart", normal),
        Case("Normal, 1.5 sd apart", lambda r, s: r.normal(1.5 * s, 1)),
        Case("Normal, sd 1 and 3", lambda r, s: r.normal(0, 1 + 2 * s)),
        Case("Poisson, rates 0.5 and 4", lambda r, s: counts(r, 0.5 + 3.5 * s), "poisson"),
        Case("Poisson, rates 100 and 130", lambda r, s: counts(r, 100 + 30 * s), "poisson"),
        Case(
            "Exponential step lengths",
            lambda r, s: r.exponential(0.4 + 3 * s),
            words=("never negative", "skewed to the right"),
        ),
        Case(
            "Gamma, shape 4",
            lambda r, s: r.gamma(4, 1 + 4 * s),
            words=("never negative", "skewed to the right"),
        ),
        Case(
            "Skewed to the left",
            lambda r, s: 20 * s - r.gamma(3, 1, len(s)),
            words=("skewed to the left",),
        ),
        Case(
            "Student's t, 4 df",
            lambda r, s: 10 * s + r.standard_t(4, len(s)),
            words=("heavy", "outlier"),
        ),
        Case("Uniform", lambda r, s: r.uniform(3 * s, 3 * s + 1), words=("light", "bounded")),
        Case(
            "One outlier of 7 sd",
            lambda r, s: with_outlier(r.normal(20 * s, 1)),
            words=("step 137",),
        ),
        Case(
            "AR(1) noise, 0.3",
            lambda r, s: 6 * s + autoregressive(r.normal(0, 1, len(s)), 0.3),
            words=("autocorrelated",),
        ),
        Case("Poisson stays, mean 10", regular, words=("geometric",)),
        Case(
            "Negative binomial, size 8",
            lambda r, s: counts(r, r.gamma(8, (5 + 25 * s) / 8)),
            "poisson",
            ("overdispersed",),
        ),
        Case(
            "Poisson with 5% more zeros",
            lambda r, s: counts(r, 5 + 15 * s) * (r.random(len(s)) > 0.05),
            "poisson",
            ("zero-inflated",),
        ),
        Case(
            "Binomial, p = 0.5",
            lambda r, s: r.binomial((10 + 40 * s).astype(int), 0.5).astype(float),
            "poisson",
            ("underdispersed",),
        ),
    ]


def doubts(binary: Path, case: Case, steps: int, seed: int) -> list[str]:
    """The doubts about a model of two states, fitted to one draw of `case`."""
    import numpy as np

    random = np.random.default_rng(seed)
    states = (np.cumsum(random.random(steps) > STAY) % 2).astype(np.float64)
    with tempfile.TemporaryDirectory() as folder:
        data, model = Path(folder) / "data.txt", Path(folder) / "model.toml"
        np.savetxt(data, case.draw(random, states), fmt="%.9g")
        fit = ["--states", "2", "--emissions", case.emissions, "--restarts", "4"]
        subprocess.run([binary, "train", data, *fit, "-o", model], capture_output=True, check=True)
        found = subprocess.check_output([binary, "diagnose", model, data, "--format", "json"])
    return [it["sentence"] for it in json.loads(found)["findings"] if it["verdict"] == "doubt"]


def main() -> None:
    """Prints the share of trials that raise a doubt, for each case and length."""
    flags = common.parser(__doc__)
    flags.add_argument("--trials", type=int, default=100, help="the draws of each case and length")
    arguments = flags.parse_args()
    common.enter_environment(arguments.python, ["numpy"])
    binary, lengths = common.binary(arguments.binary), (300, 3000)

    def row(case: Case) -> list[str]:
        cells = [case.name, case.emissions]
        for steps in lengths:
            trials = [doubts(binary, case, steps, seed) for seed in range(arguments.trials)]
            doubted = sum(map(bool, trials)) / len(trials)
            named = sum(any(word in " ".join(it) for word in case.words) for it in trials)
            cells.append(f"{doubted:.0%}" + (f" ({named / len(trials):.0%})" if case.words else ""))
        return cells

    titles = ["Fitted as", *(f"{steps:,} steps" for steps in lengths)]
    common.print_table(["True model", *titles], (row(it) for it in cases() if not it.words))
    common.print_table(["Wrong model", *titles], (row(it) for it in cases() if it.words))


if __name__ == "__main__":
    main()
