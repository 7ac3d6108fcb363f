"""What the benchmarks share: the peers' environment, release builds, timing and tables.

It uses only the standard library, so a script can import it before the peers are installed.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
WORK = ROOT / "target" / "benchmarks"
# These pin OpenBLAS to kernels that may be slower than the ones it would choose.
BLAS_SETTINGS = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")


def parser(description: str | None) -> argparse.ArgumentParser:
    """A parser with the flags that every benchmark takes."""
    flags = argparse.ArgumentParser(description=description)
    flags.add_argument("--python", type=Path, help="an interpreter that has the peers already")
    flags.add_argument("--binary", type=Path, help="an hmm-tui to time, in place of building one")
    return flags


def enter_environment(python: Path | None, packages: Sequence[str]) -> None:
    """Restarts this script under `python`, or else in a virtual environment with `packages`."""
    if os.environ.get("HMM_TUI_PEERS"):
        return
    if python is None:
        python = WORK / "venv" / "bin" / "python"
        if not python.exists():
            venv.create(WORK / "venv", with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *packages], check=True)
    kept = {name: value for name, value in os.environ.items() if name not in BLAS_SETTINGS}
    os.execve(python, [str(python), *sys.argv], kept | {"HMM_TUI_PEERS": "1"})


def build(*target: str) -> Path:
    """Builds one cargo target for release, and returns its executable."""
    command = ["cargo", "build", "--release", "--message-format=json-render-diagnostics", *target]
    built = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True)
    executables = [json.loads(line).get("executable") for line in built.stdout.splitlines()]
    return next(Path(it) for it in executables if it and Path(it).name.startswith(target[-1]))


def binary(given: Path | None) -> Path:
    """The hmm-tui to time."""
    return given.resolve() if given else build("--bin", "hmm-tui")


def best_time(work: Callable[[], object], budget: float = 0.3) -> float:
    """The shortest of the runs of `work` that start within `budget` seconds."""
    best, deadline = float("inf"), time.perf_counter() + budget
    while (start := time.perf_counter()) < deadline or best == float("inf"):
        work()
        best = min(best, time.perf_counter() - start)
    return best


@dataclass
class Usage:
    """What one run of a command took."""

    processor_seconds: float
    # A child starts as a copy of the script, so this is never below the size of Python itself.
    peak_megabytes: float


def usage(command: Sequence[str | Path], folder: Path) -> Usage:
    """Runs `command` in `folder`, and discards its output. It must succeed."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, cwd=folder, stdout=quiet, stderr=quiet)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise subprocess.CalledProcessError(process.returncode, command)
    return Usage(used.ru_utime + used.ru_stime, used.ru_maxrss / 1024)


def least_usage(command: Sequence[str | Path], folder: Path, budget: float = 0.3) -> Usage:
    """The fastest of the runs of `command` that start within `budget` seconds."""
    runs: list[Usage] = []
    best_time(lambda: runs.append(usage(command, folder)), budget)
    return min(runs, key=lambda it: it.processor_seconds)


def duration(seconds: float) -> str:
    """A time, with three digits and a unit that suits it."""
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size * 0.9995:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


def print_row(cells: Iterable[object]) -> None:
    """Prints one row of a Markdown table at once."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_table(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    """Prints a Markdown table, each row as soon as it is ready."""
    print()
    print_row(header)
    print("|" + "---|" * len(header))
    for row in rows:
        print_row(row)
