"""Times each job on each case, for us and every peer whose answer is right."""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from functools import lru_cache
from statistics import geometric_mean

import numpy as np

from common import best_time, duration, print_table

from .cases import CASES, Case, Job, files, make
from .ours import Ours, Timing

SCALING, LOG, DYNAMAX, NUMBA = PEERS = ("hmmlearn scaling", "hmmlearn log", "dynamax", "Numba")
# Past this many steps × states², log mode takes seconds, and is run only to settle a dispute.
LOG_MODE_WORK = 1e7
# The whole command is timed where the fastest peer takes this long.
COMMAND_SECONDS = 0.1


@lru_cache(maxsize=len(PEERS))
def prepared(case: Case, name: str) -> object:
    """The peers are imported only here, since a run that reuses their times needs none."""
    from .with_dynamax import Dynamax
    from .with_hmmlearn import Hmmlearn
    from .with_numba import Numba

    if name in (SCALING, LOG):
        return Hmmlearn(*make(case), mode=name.split()[1])
    return (Dynamax if name == DYNAMAX else Numba)(*make(case))


def time_peer(case: Case, job: Job, name: str, reuse: bool) -> Timing:
    from .peer import answer

    kept = case.folder / f"{name} {job}.json"
    if reuse and kept.exists() and kept.stat().st_mtime > files(case)[0].stat().st_mtime:
        return Timing(**json.loads(kept.read_text()))
    work = getattr(prepared(case, name), job)
    with np.errstate(all="ignore"):
        try:
            start, result, end = time.perf_counter(), work(), time.perf_counter()
            # A first run warms a peer up. hmmlearn compiles nothing, so a long one can stand.
            stands = name in (SCALING, LOG) and end - start > 0.3
            timing = Timing(end - start if stands else best_time(work), answer(job, result))
        except ValueError:
            # This is how hmmlearn's scaling mode reports an underflow that it notices.
            timing = Timing(0.0, [])
    kept.write_text(json.dumps(asdict(timing)))
    return timing


def agree(job: Job, one: Timing, other: Timing) -> bool:
    # Fits may stop one update apart. hmmlearn's logs lose digits of γ on long data.
    relative, absolute = {"fit": (0, 0.01), "posteriors": (1e-5, 1e-7), "update": (1e-5, 1e-7)}.get(
        job, (1e-9, 0)
    )
    same_size = len(one.answer) == len(other.answer)
    return same_size and np.allclose(one.answer, other.answer, relative, absolute)


@dataclass(frozen=True)
class Cell:
    case: Case
    job: Job
    library: float
    command: float | None
    # The time of each peer that was run, or None if its answer differs from ours.
    peers: dict[str, float | None]

    @property
    def fastest(self) -> float | None:
        return min(filter(None, self.peers.values()), default=None)

    def row(self) -> list[str]:
        peers = {name: duration(time) if time else "wrong" for name, time in self.peers.items()}
        row = [self.case.name, f"{self.case.steps:,}", self.job]
        if self.fastest is None:
            return [*row, *[""] * len(PEERS), "**no peer confirms our answer**", "", "", ""]
        row += [peers.get(name, "") for name in PEERS]
        for ours in (self.library, self.command):
            row += [duration(ours), f"{self.fastest / ours:.1f}×"] if ours else ["", ""]
        return row


def measure(us: Ours, case: Case, job: Job, reuse: bool) -> Cell:
    ours = us.time_library(case, job)
    peers: dict[str, float | None] = {}

    def run(name: str) -> None:
        theirs = time_peer(case, job, name, reuse)
        peers[name] = theirs.seconds if agree(job, ours, theirs) else None

    if case.chain == "semi-Markov":
        run(NUMBA)
    else:
        for name in (SCALING,) if case.family == "mixture" else (SCALING, DYNAMAX, NUMBA):
            run(name)
        work = case.steps * case.states**2 * (20 if job == "fit" else 1)
        if work <= LOG_MODE_WORK or not all(peers.values()):
            run(LOG)
        # The scaled peers may share a mistake. Where log mode has spoken, it decides.
        if LOG in peers and peers[LOG] is None:
            peers = dict.fromkeys(peers)
    fastest = min(filter(None, peers.values()), default=0.0)
    command = us.time_command(case, job) if fastest >= COMMAND_SECONDS else None
    return Cell(case, job, ours.seconds, command, peers)


def targets(cells: list[Cell]) -> Iterator[list[str]]:
    semi = [cell for cell in cells if cell.case.chain == "semi-Markov"]
    mixtures = [cell for cell in cells if cell.case.family == "mixture"]
    traps = [cell for cell in cells if cell.case.chain == "trap"]
    plain = [cell for cell in cells if cell not in semi + mixtures]
    small = [cell for cell in plain if cell.case.shape == "textbook"]
    large = [cell for cell in plain if cell not in small]
    # The targets are the library's, and then the command's.
    for what, group, peer, is_mean, aims in [
        ("Worst cell, against its fastest peer", large, None, False, (4, 3)),
        ("Worst cell of textbook size", small, None, False, (3, 3)),
        ("Geometric mean, against the fastest peer", plain, None, True, (8, 6)),
        ("Geometric mean, against hmmlearn's scaling mode", plain, SCALING, True, (15, 15)),
        ("Worst cell on the exact path, against hmmlearn's log mode", traps, LOG, False, (3, 3)),
        ("A mixture update, against hmmlearn's GMMHMM", mixtures, None, False, (5, 5)),
        ("Worst semi-Markov cell, against the Numba loop", semi, None, False, (2, 2)),
    ]:
        row = [what, ", ".join(f"{aim}×" for aim in dict.fromkeys(aims))]
        theirs = [cell.peers.get(peer) if peer else cell.fastest for cell in group]
        times: list[list[float | None]] = [
            [cell.library for cell in group],
            [cell.command for cell in group],
        ]
        for ours, target in zip(times, aims, strict=True):
            ratios = [slow / fast for slow, fast in zip(theirs, ours, strict=True) if slow and fast]
            if not ratios:
                row.append("")
                continue
            ratio = geometric_mean(ratios) if is_mean else min(ratios)
            short = "" if is_mean else f" in {sum(it < target for it in ratios)} of {len(ratios)}"
            row.append(f"{ratio:.1f}×" + ("" if ratio >= target else f", **missed**{short}"))
        yield row


def report(us: Ours, only: str, reuse: bool) -> bool:
    """Prints the cells whose name and job match `only`. Returns whether all our answers held."""
    cells: list[Cell] = []

    def rows() -> Iterator[list[str]]:
        for case in CASES:
            for job in (job for job in case.jobs if re.search(only, f"{case.name} {job}")):
                cells.append(measure(us, case, job, reuse))
                yield cells[-1].row()

    header = ["States, model, data", "Steps", "Job", *PEERS, "Library", "Lead", "Command", "Lead"]
    print_table(header, rows())
    print_table(["What", "Target", "Library", "Command"], targets(cells))
    return all(cell.fastest for cell in cells)
