"""Our side: the library, through `main.rs`, and the whole command."""

import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from common import best_time

from .cases import Case, Job, files

COMMANDS: dict[Job, list[str]] = {
    "score": ["score", "--format", "json"],
    "viterbi": ["decode", "--segments", "--format", "csv"],
    "posteriors": ["trellis", "--show", "gamma", "--format", "npy"],
    "update": ["train", "--iterations", "1"],
    "fit": ["train"],
}


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: list[float]


@dataclass(frozen=True)
class Ours:
    library: Path
    binary: Path | None

    def time_library(self, case: Case, job: Job, threads: int = 0) -> Timing:
        """With no count of threads, it uses every core."""
        settings = os.environ | {"RAYON_NUM_THREADS": str(threads)}
        printed = subprocess.check_output([self.library, job, *files(case)], env=settings)
        return Timing(**json.loads(printed))

    def peak(self) -> float:
        """The multiply-adds that all cores can do in a second."""
        timing = Timing(**json.loads(subprocess.check_output([self.library, "peak"])))
        return timing.answer[0] / timing.seconds

    def time_command(self, case: Case, job: Job) -> float | None:
        """From the start of the process to its end, with the output written and thrown away."""
        if self.binary is None:
            return None
        command: list[str | Path] = [self.binary, *COMMANDS[job], *files(case)]
        quiet = subprocess.DEVNULL
        return best_time(lambda: subprocess.run(command, stdout=quiet, stderr=quiet, check=True))
