"""Fits of mixed columns, covariates and continuous time, against the programs that people use.

Times are CPU seconds, summed over threads. Ours is the whole command, and a peer's is its fit
alone. The rows for R need Rscript with depmixS4 and msm, and are skipped without them.
"""

import json
import math
import os
import shutil
import subprocess
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import common

WITHIN = 0.01
Row = list[object]


@dataclass
class Result:
    """What one fit reached, and what it took."""

    log_likelihood: float
    seconds: float
    megabytes: float = 0.0


def ours(binary: Path, *arguments: str | Path) -> Result:
    """Runs `train`."""
    command = [binary, "train", *arguments, "--format=json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout
        answer = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    return Result(answer["log_likelihood"], usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def in_r(package: str, setup: str, fit: str) -> Result | None:
    """Times the R expression `fit`, whose value has a logLik, if R has `package`."""
    check = ["Rscript", "-e", f"library({package})"]
    if (
        not shutil.which("Rscript")
        or subprocess.run(check, capture_output=True, check=False).returncode
    ):
        return None
    script = f"""library({package}); {setup}
        time <- system.time(model <- {fit})
        cat("\\n", format(as.numeric(logLik(model)), digits = 15), time[1] + time[2])"""
    done = subprocess.run(["Rscript", "-e", script], capture_output=True, text=True, check=True)
    log_likelihood, seconds = done.stdout.split()[-2:]
    return Result(float(log_likelihood), float(seconds))


def row(job: str, peer_name: str, peer: Result, own: Result, target: float) -> Row:
    """One row of the table."""
    gain, ratio = own.log_likelihood - peer.log_likelihood, peer.seconds / own.seconds
    misses = ["optimum"] * (gain < -WITHIN) + ["time"] * (ratio < target)
    times = map(common.duration, (peer.seconds, own.seconds))
    return [job, peer_name, f"{gain:+.3f}", *times, f"{ratio:.3g}", target, " and ".join(misses)]


def written(name: str, columns: dict[str, Any]) -> Path:
    """Saves a table."""
    import pandas as pd

    path = common.WORK / name
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def driven_path(random: Any, terms: Any, states: int) -> Any:
    """A path whose moves depend on `terms`, by a multinomial logit."""
    import numpy as np

    slopes = random.normal(0, 0.6, (terms.shape[1], states, states)) * (1 - np.eye(states))
    log_odds = np.tensordot(terms, slopes, 1) - 2.5 * (1 - np.eye(states))
    choices = (log_odds + random.gumbel(size=log_odds.shape)).argmax(axis=2)
    path = [0]
    for choice in choices[1:]:
        path.append(choice[path[-1]])
    return np.array(path)


def moves(binary: Path) -> Iterator[Row]:
    """Three normal states, with two covariates of the moves."""
    import numpy as np

    random = np.random.default_rng(1)
    terms = random.normal(size=(20_001, 2))
    values = 2.5 * driven_path(random, terms, 3) + random.normal(size=len(terms))
    # depmixS4 drives a move by the row before it, and we by the row after it.
    now, before = terms[1:].T, np.roll(terms, -1, axis=0)[1:].T
    columns = {"y": values[1:], "a": now[0], "b": now[1], "u": before[0], "v": before[1]}
    data = written("moves.csv", columns)
    start = common.WORK / "moves.toml"
    start.write_text("""states = ["s1", "s2", "s3"]
        transitions = [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0.1, 0.1, 0.8]]
        effects.transitions.a = [[0, 0, 0], [0, 0, 0], [0, 0, 0]]
        effects.transitions.b = [[0, 0, 0], [0, 0, 0], [0, 0, 0]]
        emissions = { kind = "gaussian", means = [-1, 2, 6], variances = [4, 4, 4] }""")
    setup = f"""odds <- log(c(0.8, 0.1, 0.1, 0.1, 0.8, 0.1, 0.1, 0.1, 0.8))
        moves <- unlist(lapply(c(0, 3, 6), function(i) c(odds[i + 1:3] - odds[i + 1], rep(0, 6))))
        start <- depmix(y ~ 1, read.csv("{data}"), nstates = 3, transition = ~ u + v)
        start <- setpars(start, c(rep(1 / 3, 3), moves, -1, 2, 2, 2, 6, 2))"""
    control = "em.control(random.start = FALSE)"
    if peer := in_r("depmixS4", setup, f"fit(start, verbose = FALSE, emcontrol = {control})"):
        job = "20,000 steps, 3 states, 2 covariates of the moves"
        flags = ["--states=3", "--start=free", "--formula=transitions ~ a + b"]
        yield row(f"{job}: search", "depmixS4", peer, ours(binary, data, "--column=y", *flags), 10)
        yield row(
            "The same, one start", "depmixS4", peer, ours(binary, start, data, "--column=y"), 100
        )


def regression(binary: Path) -> Iterator[Row]:
    """A switching regression, with two covariates of the moves."""
    import numpy as np
    from statsmodels.tsa.regime_switching.markov_regression import MarkovRegression

    random = np.random.default_rng(2)
    terms, x = random.normal(size=(20_000, 2)), random.normal(size=20_000)
    path = driven_path(random, terms, 2)
    y = 2.0 * path + (1 - 1.5 * path) * x + (0.7 + 0.5 * path) * random.normal(size=len(x))
    data = written("regression.csv", {"y": y, "x": x, "a": terms[:, 0], "b": terms[:, 1]})
    start = common.WORK / "regression.toml"
    start.write_text("""states = ["s1", "s2"]
        start = "stationary"
        transitions = [[0.5, 0.5], [0.5, 0.5]]
        effects.transitions.a = [[0, 0], [0, 0]]
        effects.transitions.b = [[0, 0], [0, 0]]
        [emissions]
        kind = "gaussian"
        means = [0, 1]
        variances = [1, 2]
        effects.means.x = [0, 0]""")
    drivers = np.column_stack([np.ones(len(x)), terms])
    model = MarkovRegression(y, 2, exog=x, exog_tvtp=drivers, switching_variance=True)
    began = time.process_time()
    fitted = model.fit([0.0] * 6 + [0, 1, 0, 0, 1, 2], cov_type="none")
    peer = Result(float(fitted.llf), time.process_time() - began)
    job = "20,000 steps, a 2-state regression, 2 covariates of the moves"
    flags = ["--states=2", "--start=stationary", "--formula=y ~ x", "--formula=transitions ~ a + b"]
    yield row(f"{job}: search", "statsmodels", peer, ours(binary, data, "--column=y", *flags), 20)
    yield row(
        "The same, one start", "statsmodels", peer, ours(binary, start, data, "--column=y"), 100
    )


def panel(binary: Path) -> Iterator[Row]:
    """The model of heart transplants with misclassified states, from the manual of msm."""
    data, start = common.WORK / "cav.csv", common.WORK / "cav.toml"
    rates: list[list[float]] = [
        [0, 0.148, 0, 0.0171],
        [0, 0, 0.202, 0.081],
        [0, 0, 0, 0.126],
        [0, 0, 0, 0],
    ]
    shows: list[list[float]] = [
        [0.9, 0.1, 0, 0],
        [0.1, 0.8, 0.1, 0],
        [0, 0.1, 0.9, 0],
        [0, 0, 0, 1],
    ]
    start.write_text(f"""states = ["well", "mild", "severe", "dead"]
        start = [1, 0, 0, 0]
        rates = {rates}
        exact = ["dead"]
        [emissions]
        kind = "categorical"
        symbols = ["1", "2", "3", "4"]
        probabilities = {shows}""")
    q, e = (", ".join(str(it) for line in table for it in line) for table in (rates, shows))
    setup = f"""write.csv(cav[c("PTNUM", "years", "state")], "{data}", row.names = FALSE)
        q <- matrix(c({q}), 4, byrow = TRUE); e <- matrix(c({e}), 4, byrow = TRUE); diag(e) <- 0"""
    fit = "msm(state ~ years, PTNUM, cav, q, ematrix = e, deathexact = 4, hessian = FALSE)"
    if peer := in_r("msm", setup, fit):
        own = ours(binary, start, data, "--by=PTNUM", "--time=years", "--column=state")
        yield row("`cav` with misclassification, one start", "msm", peer, own, 50)


def track_objective(steps: Any, angles: Any) -> Callable[[Any], tuple[float, Any]]:
    """-ln P per step of a two-state model of gamma steps and von Mises angles, and its gradient.

    The parameters are the log-odds of leaving, ln shape, ln rate, the mean angle and ln
    concentration, each for both states, and the log-odds of starting in the second.
    """
    import numba
    import numpy as np
    from scipy import special

    def smooth(start: Any, chain: Any, shown: Any) -> tuple[float, Any, Any]:
        forward, moves, total = np.empty_like(shown), np.zeros((2, 2)), 0.0
        a, b = start
        for t in range(len(shown)):
            a, b = a * shown[t, 0], b * shown[t, 1]
            total += math.log(a + b)
            forward[t, 0], forward[t, 1] = a / (a + b), b / (a + b)
            a = forward[t, 0] * chain[0, 0] + forward[t, 1] * chain[1, 0]
            b = 1 - a
        for t in range(len(shown) - 2, -1, -1):
            a, b = forward[t, 0], forward[t, 1]
            forward[t] = 0
            for j in range(2):
                ratio = forward[t + 1, j] / (a * chain[0, j] + b * chain[1, j])
                for i, pair in enumerate((a * chain[0, j] * ratio, b * chain[1, j] * ratio)):
                    moves[i, j] += pair
                    forward[t, i] += pair
        return total, forward, moves

    compiled = numba.njit(smooth, error_model="numpy")
    compiled(np.ones(2), np.ones((2, 2)), np.ones((2, 2)))
    data = np.column_stack(
        [np.ones(len(steps)), np.log(steps), steps, np.cos(angles), np.sin(angles)]
    )

    def objective(free: Any) -> tuple[float, Any]:
        leave, second = special.expit(free[:2]), special.expit(free[10])
        shape, rate, mean, kappa = (
            np.exp(free[2:4]),
            np.exp(free[4:6]),
            free[6:8],
            np.exp(free[8:10]),
        )
        constant = (
            shape * np.log(rate) - special.gammaln(shape) - np.log(2 * np.pi * special.i0e(kappa))
        )
        logs = data @ np.array(
            [constant - kappa, shape - 1, -rate, kappa * np.cos(mean), kappa * np.sin(mean)]
        )
        top = np.maximum(logs[:, :1], logs[:, 1:])
        chain = np.array([[1 - leave[0], leave[0]], [leave[1], 1 - leave[1]]])
        total, posterior, moves = compiled(
            np.array([1 - second, second]), chain, np.exp(logs - top)
        )
        count, ln_step, step, cos, sin = data.T @ posterior
        along = cos * np.cos(mean) + sin * np.sin(mean)
        gradient = [
            moves[[0, 1], [1, 0]] - leave * moves.sum(axis=1),
            shape * (ln_step + count * (np.log(rate) - special.digamma(shape))),
            count * shape - rate * step,
            kappa * (sin * np.cos(mean) - cos * np.sin(mean)),
            kappa * (along - count * special.i1e(kappa) / special.i0e(kappa)),
            [posterior[0, 1] - second],
        ]
        return -(total + top.sum()) / len(steps), -np.concatenate(gradient) / len(steps)

    return objective


def track(binary: Path) -> Iterator[Row]:
    """Gamma steps and von Mises angles, against the best of 20 starts of L-BFGS."""
    import numpy as np
    from scipy import optimize

    random = np.random.default_rng(3)
    path = driven_path(random, np.zeros((100_000, 1)), 2)
    steps = random.gamma(1.2 + 1.3 * path, 0.4 + 0.9 * path)
    angles = random.vonmises(np.pi * (1 - path), 0.5 + 1.5 * path)
    data, objective = (
        written("track.csv", {"step": steps, "angle": angles}),
        track_objective(steps, angles),
    )
    starts = random.normal([-2, -2] + [0] * 9, [0.5] * 6 + [2, 2, 0.5, 0.5, 0], (20, 11))
    began = time.process_time()
    runs = [optimize.minimize(objective, it, jac=True, method="L-BFGS-B") for it in starts]
    peer = Result(
        -float(np.nanmin([run.fun for run in runs])) * len(steps), time.process_time() - began
    )
    flags = ["--column=step:gamma", "--column=angle:von-mises", "--states=2", "--start=free"]
    job = "100,000 gamma steps and von Mises angles: search"
    yield row(job, "Numba, 20 starts", peer, ours(binary, data, *flags), 20)


def marks(binary: Path, steps: int = 10_000_000) -> Iterator[Row]:
    """Ten states on ten yes/no tracks, against 300 of our own updates of the true model."""
    import numpy as np

    random = np.random.default_rng(4)
    chances = random.choice([0.02, 0.3, 0.9], (10, 10), p=[0.6, 0.1, 0.3])
    path = np.repeat(random.integers(10, size=steps // 8), random.geometric(0.1, steps // 8))[
        :steps
    ]
    tracks = np.column_stack([random.random(steps) < it[path] for it in chances.T])
    data, truth = common.WORK / "marks.npy", common.WORK / "marks.toml"
    np.save(data, tracks.astype(np.uint8))
    del path, tracks
    columns = (
        f'columns.value{at + 1} = {{ distribution = "bernoulli", probability = {it.tolist()} }}'
        for at, it in enumerate(chances.T)
    )
    chain = (0.9 * np.eye(10) + 0.01).tolist()
    head = f"states = {[f's{at}' for at in range(10)]}\ntransitions = {chain}\n[emissions]"
    truth.write_text("\n".join([head, 'kind = "independent"', *columns]))
    one, six = (ours(binary, truth, data, f"--iterations={it}", "--tolerance=0") for it in (1, 6))
    updates = Result(six.log_likelihood, 300 * (six.seconds - one.seconds) / 5)
    own = ours(binary, data, "--states=10", "--start=free", "--emissions=bernoulli")
    job = f"{steps:,} steps of 10 yes/no tracks, 10 states: search, in {own.megabytes:.0f} MB"
    yield row(job, "300 updates", updates, own, 1)


def main() -> None:
    """Prints the table."""
    jobs: dict[str, Callable[[Path], Iterator[Row]]] = {
        job.__name__: job for job in (track, marks, moves, regression, panel)
    }
    flags = common.parser(__doc__)
    flags.add_argument("--only", choices=jobs, action="append", help="run only this job")
    arguments = flags.parse_args()
    # On data this small, more threads only add to a peer's time.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    common.enter_environment(arguments.python, ["statsmodels", "numba"])
    warnings.simplefilter("ignore")
    common.WORK.mkdir(parents=True, exist_ok=True)
    binary = common.binary(arguments.binary)
    header = [
        "Job",
        "Peer",
        "Our gain in ln P",
        "Peer's time",
        "hmm-tui",
        "Ratio",
        "Target",
        "Miss",
    ]
    common.print_table(header, (it for name in arguments.only or jobs for it in jobs[name](binary)))


if __name__ == "__main__":
    main()
