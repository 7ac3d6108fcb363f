"""Times every command as a whole process, for each kind of model and each format.

Each row gives the time on 10 steps, on the usual size and on ten times that, with the growth
between the last two and the peak memory of the largest. The data is sampled from the model itself.
Times are of the processor, over all threads.
"""

import random
import re
from collections.abc import Iterator
from pathlib import Path

import common

WORK = common.WORK / "commands"
CHAIN = """states = ["a", "b", "c"]
transitions = [[0.98, 0.01, 0.01], [0.02, 0.95, 0.03], [0.01, 0.09, 0.9]]
"""
MODELS = {
    "symbols": CHAIN
    + """[emissions]
symbols = ["A", "C", "G", "T"]
probabilities = [[0.4, 0.1, 0.1, 0.4], [0.1, 0.4, 0.4, 0.1], [0.25, 0.25, 0.25, 0.25]]""",
    "full Gaussian": CHAIN
    + """[emissions]
kind = "gaussian"
means = [[0, 0], [2, 1], [4, -1]]
covariances = [[[1, 0.5], [0.5, 1]], [[2, 0], [0, 1]], [[1, -0.3], [-0.3, 1]]]""",
    "Poisson": CHAIN + '[emissions]\nkind = "poisson"\nrates = [2, 9, 20]',
    "mixture": CHAIN
    + """[emissions]
kind = "gaussian-mixture"
weights = [[0.5, 0.5], [0.2, 0.8], [0.6, 0.4]]
means = [[0, 2], [4, 6], [8, 10]]
variances = [[1, 1], [1, 1], [1, 2]]""",
    "semi-Markov": """states = ["a", "b"]
transitions = [[0, 1], [1, 0]]
durations = { kind = "poisson", rates = [5, 9], max = 25 }
emissions = { kind = "gaussian", means = [0, 2], variances = [1, 1] }""",
    "long stays": """states = ["a", "b"]
transitions = [[0, 1], [1, 0]]
durations = { kind = "poisson", rates = [100, 150], max = 300 }
emissions = { kind = "gaussian", means = [0, 2], variances = [1, 1] }""",
    "independent columns": CHAIN
    + """[emissions]
kind = "independent"
columns.length = { distribution = "gamma", mean = [0.4, 2, 6], sd = [0.4, 1, 3] }
columns.angle = { distribution = "von-mises", mean = [3, 0, 0], concentration = [0.5, 1, 4] }""",
    "covariates": CHAIN
    + """effects.transitions.x = [[0, 0.5, 0], [-0.5, 0, 0.2], [0, 0.3, 0]]
[emissions]
kind = "independent"
columns.y = { distribution = "poisson", rate = [2, 9, 20], effects.rate.x = [0.2, 0, -0.1] }""",
    "regression": CHAIN
    + """data.columns = ["y"]
[emissions]
kind = "gaussian"
means = [0, 3, 6]
variances = [1, 1, 2]
effects.means.x = [0.5, -0.3, 0.1]""",
    "continuous time": """states = ["a", "b", "c"]
rates = [[0, 0.02, 0.01], [0.03, 0, 0.03], [0.01, 0.09, 0]]
data = { columns = ["y"], time = "t" }
emissions = { kind = "gaussian", means = [0, 3, 6], variances = [1, 1, 2] }""",
    # Scores cannot be sampled, so they read the two columns that the full Gaussian gives.
    "scores": """states = ["a", "b"]
transitions = [[0.9, 0.1], [0.2, 0.8]]
emissions = { kind = "scores" }""",
}
# These need a covariate or a time for each step that they sample or forecast.
WITH_FUTURE = ("covariates", "regression", "continuous time")
# Commands whose output grows with the data are timed in each format, on the first model.
LONG = [
    "decode MODEL DATA",
    "trellis MODEL DATA --show gamma",
    "predict MODEL DATA --steps STEPS",
    "predict MODEL DATA --along",
    "sample MODEL --length STEPS",
]
SHORT = [
    "score MODEL DATA",
    "decode MODEL DATA --segments",
    "decode MODEL DATA --segments --probabilities",
    "decode MODEL DATA --segments --method filter",
    "decode MODEL DATA --top 10",
    "decode MODEL DATA --draws 2",
    "decode MODEL DATA --fill",
    "explain MODEL DATA --at 5",
    "train MODEL DATA --iterations 5 --tolerance 0",
    "diagnose MODEL DATA",
    "summary FITTED DATA",
]
DOCUMENTS = [
    "plot MODEL DATA --show series",
    "plot MODEL DATA --show densities",
    "report FITTED DATA",
    "worksheet MODEL DATA --solutions",
]
# What a model of scores cannot do.
NOT_FOR_SCORES = "sample|--fill|predict|densities"


def write_future(name: str, times: range) -> None:
    """A table of a covariate and an irregular time."""
    rng = random.Random(times.start)
    with (WORK / name).open("w", encoding="utf-8") as table:
        table.write("t,x\n")
        table.writelines(f"{time + rng.random():.3f},{rng.gauss(0, 1):.3f}\n" for time in times)


def command(job: str, kind: str, size: int) -> list[str]:
    """The words of `job` for one kind of model and one size."""
    if kind in WITH_FUTURE:
        job = job.replace("--length STEPS", f"--future past{size}.csv")
        job = job.replace("--steps STEPS", f"--future future{size}.csv")
    is_table = kind in WITH_FUTURE or kind == "independent columns"
    names = {
        "MODEL": "model.toml",
        "FITTED": f"fitted{size}.toml",
        "DATA": f"{size}.csv" if is_table else f"{size}.txt",
        "STEPS": str(size),
    }
    return [names.get(word, word) for word in job.split()]


def jobs_of(kind: str) -> list[tuple[str, str]]:
    """Each command with its format, which a document lacks."""
    others = ["table", "json", "markdown", "latex"] if kind == "symbols" else []
    jobs = [(job, "csv") for job in SHORT + LONG] + [(LONG[1], "npy")]
    jobs += [(job, "") for job in DOCUMENTS] + [(job, form) for job in LONG for form in others]
    return [job for job in jobs if kind != "scores" or not re.search(NOT_FOR_SCORES, job[0])]


def rows(binary: Path, sizes: list[int], only: str) -> Iterator[list[str]]:
    """A row for each model, command and format."""

    def measure(job: str, kind: str, size: int) -> common.Usage:
        return common.least_usage([binary, *command(job, kind, size)], WORK, 0.02)

    for kind, text in MODELS.items():
        jobs = [job for job in jobs_of(kind) if re.search(only, f"{kind} {job[0]}")]
        model = WORK / "model.toml"
        for size in sizes if jobs else []:
            model.write_text(MODELS["full Gaussian"] if kind == "scores" else text, "utf-8")
            measure("sample MODEL --length STEPS -o DATA", kind, size)
            model.write_text(text, "utf-8")
            measure("train MODEL DATA -o FITTED", kind, size)
        for job, form in jobs:
            results = [measure(f"{job} --format {form}" if form else job, kind, it) for it in sizes]
            times = [it.processor_seconds for it in results]
            label = re.sub(" (MODEL|FITTED|DATA|STEPS)", "", job)
            growth, memory = f"{times[2] / times[1]:.1f}×", f"{results[2].peak_megabytes:.0f} MB"
            yield [kind, f"`{label}`", form, *map(common.duration, times), growth, memory]


def main() -> None:
    """Prints the table."""
    flags = common.parser(__doc__)
    flags.add_argument("--steps", type=int, default=30_000, help="the usual size")
    flags.add_argument("--only", default="", metavar="REGEX", help="run only the rows that match")
    args = flags.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    sizes = [10, args.steps, 10 * args.steps]
    for size in sizes:
        write_future(f"past{size}.csv", range(size))
        write_future(f"future{size}.csv", range(size, 2 * size))
    header = ["Model", "Command", "Format", *(f"{size:,} steps" for size in sizes)]
    table = rows(common.binary(args.binary), sizes, args.only)
    common.print_table([*header, "Growth", "Memory"], table)


if __name__ == "__main__":
    main()
