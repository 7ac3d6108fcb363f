"""The scaled textbook recursions, as a careful user of Numba would write them.

Step t's likelihoods are `table[rows[t]]`, so that symbols need no table with a row for each step.
A loop covers the sequences between `bounds`, and frees the interpreter for the other core.
"""

import math
from collections.abc import Callable
from typing import TypeVar, cast

import numba
import numpy as np

from .cases import Array

F = TypeVar("F", bound=Callable[..., object])


def compiled(function: F) -> F:
    return cast(F, numba.njit(fastmath=True, nogil=True, cache=True, error_model="numpy")(function))


@compiled
def sample_path(start: Array, moves: Array, stays: Array, bounds: Array, luck: Array) -> Array:
    """Hidden states, from cumulative laws and two uniform numbers for each step."""
    path = np.empty(len(luck), np.int64)
    for run in range(len(bounds) - 1):
        t, law = bounds[run], start
        while t < bounds[run + 1]:
            state = np.searchsorted(law[:-1], luck[t, 0], side="right")
            end = t + 1 + np.searchsorted(stays[state, :-1], luck[t, 1])
            path[t : min(end, bounds[run + 1])] = state
            t, law = end, moves[state]
    return path


@compiled
def normal_logs(points: Array, means: Array, whiten: Array, peaks: Array, out: Array) -> None:
    """`means` is D×N. `whiten` is D×D×N and lower triangular, or D×1×N for independent columns."""
    scores = np.empty(len(peaks))
    for t in range(len(points)):
        for j in range(len(peaks)):
            out[t, j] = peaks[j]
        for d in range(len(means)):
            first = d if whiten.shape[1] == 1 else 0
            scores[:] = 0.0
            for e in range(first, d + 1):
                for j in range(len(peaks)):
                    scores[j] += whiten[d, e - first, j] * (points[t, e] - means[e, j])
            for j in range(len(peaks)):
                out[t, j] -= 0.5 * scores[j] * scores[j]


@compiled
def exponentiate(logs: Array) -> float:
    """Turns each row into multiples of its largest, and returns the sum of those largest logs."""
    shift = 0.0
    for t in range(len(logs)):
        top = logs[t, 0]
        for j in range(logs.shape[1]):
            top = max(top, logs[t, j])
        for j in range(logs.shape[1]):
            logs[t, j] = math.exp(logs[t, j] - top)
        shift += top
    return shift


@compiled
def tally(rows: Array, gamma: Array, count: int) -> Array:
    counts = np.zeros((count, gamma.shape[1]))
    for t in range(len(rows)):
        for j in range(gamma.shape[1]):
            counts[rows[t], j] += gamma[t, j]
    return counts


@compiled
def forward(bounds: Array, start: Array, a: Array, table: Array, rows: Array, out: Array) -> float:
    """Returns ln P. It keeps the scaled α in `out`, unless that is empty."""
    n, total = len(start), 0.0
    alpha, prior = np.empty(n), np.empty(n)
    for run in range(len(bounds) - 1):
        prior[:] = start
        for t in range(bounds[run], bounds[run + 1]):
            scale, row = 0.0, rows[t]
            for j in range(n):
                alpha[j] = prior[j] * table[row, j]
                scale += alpha[j]
                prior[j] = 0.0
            total += math.log(scale)
            for i in range(n):
                share = alpha[i] / scale
                if len(out):
                    out[t, i] = share
                for j in range(n):
                    prior[j] += share * a[i, j]
    return total


@compiled
def backward(bounds: Array, a: Array, table: Array, rows: Array, gamma: Array, sums: bool) -> Array:
    """Turns α into γ in place. With `sums`, it returns the expected count of each transition."""
    n = len(a)
    into, xi = a.T.copy(), np.zeros((n, n))
    beta, ahead = np.empty(n), np.empty(n)
    for run in range(len(bounds) - 1):
        beta[:] = 1.0
        for t in range(bounds[run + 1] - 2, bounds[run] - 1, -1):
            scale, row = 0.0, rows[t + 1]
            for j in range(n):
                ahead[j] = beta[j] * table[row, j]
                beta[j] = 0.0
            for j in range(n):
                for i in range(n):
                    beta[i] += into[j, i] * ahead[j]
            for i in range(n):
                scale += gamma[t, i] * beta[i]
            for i in range(n):
                share = gamma[t, i] / scale
                if sums:
                    for j in range(n):
                        xi[i, j] += share * ahead[j]
                gamma[t, i] = share * beta[i]
                beta[i] /= scale
    return np.asarray(xi * a)


@compiled
def viterbi(bounds: Array, start: Array, a: Array, table: Array, rows: Array, path: Array) -> float:
    """Takes logs. It keeps only the maxima, which vectorise, and finds ψ again on the way back."""
    n, total = len(start), 0.0
    into, delta = a.T.copy(), np.empty((np.diff(bounds).max(), n))
    best = np.empty(n)
    for run in range(len(bounds) - 1):
        first, steps = bounds[run], bounds[run + 1] - bounds[run]
        best[:] = start
        for t in range(steps):
            row = rows[first + t]
            for j in range(n):
                delta[t, j] = best[j] + table[row, j]
                best[j] = -1e300
            for i in range(n):
                here = delta[t, i]
                for j in range(n):
                    best[j] = max(best[j], here + a[i, j])
        state = path[first + steps - 1] = delta[steps - 1].argmax()
        total += delta[steps - 1, state]
        for t in range(steps - 2, -1, -1):
            top, after = -1e300, path[first + t + 1]
            for i in range(n):
                if delta[t, i] + into[after, i] > top:
                    top, path[first + t] = delta[t, i] + into[after, i], i
    return total


# In a semi-Markov model a state has an age. `leave[i, d]` is the chance that a stay which has
# lasted d + 1 steps ends there, and `stay[i, d]` that it goes on.


@compiled
def semi_forward(
    bounds: Array,
    start: Array,
    a: Array,
    leave: Array,
    stay: Array,
    table: Array,
    rows: Array,
    out: Array,
) -> float:
    n, ages = leave.shape
    alpha, aged, enter, total = np.zeros((n, ages)), np.zeros((n, ages)), np.zeros(n), 0.0
    for run in range(len(bounds) - 1):
        alpha[:], enter[:], scale = 0.0, start, 1.0
        for t in range(bounds[run], bounds[run + 1]):
            mass = 0.0
            for i in range(n):
                factor = table[rows[t], i] / scale
                aged[i, 0] = enter[i] * factor
                mass += aged[i, 0]
                for d in range(ages - 1):
                    aged[i, d + 1] = alpha[i, d] * stay[i, d] * factor
                    mass += aged[i, d + 1]
            alpha, aged, scale, enter[:] = aged, alpha, mass, 0.0
            total += math.log(scale)
            for i in range(n):
                ending = 0.0
                for d in range(ages):
                    ending += alpha[i, d] * leave[i, d]
                for j in range(n):
                    enter[j] += ending * a[i, j]
                if len(out):
                    for d in range(ages):
                        out[t, i, d] = alpha[i, d]
    return total


@compiled
def semi_backward(
    bounds: Array,
    a: Array,
    leave: Array,
    stay: Array,
    table: Array,
    rows: Array,
    alpha: Array,
    gamma: Array,
) -> Array:
    """Fills `gamma`, and returns the expected transitions beside the expected stays that ended."""
    n, ages = leave.shape
    xi, ended = np.zeros((n, n)), np.zeros((n, ages))
    beta, ahead = np.zeros((n, ages + 1)), np.zeros((n, ages + 1))
    enter, onward = np.empty(n), np.empty(n)
    for run in range(len(bounds) - 1):
        last = bounds[run + 1] - 1
        beta[:], scale = 1.0, 1.0
        gamma[last] = alpha[last].sum(axis=1) / alpha[last].sum()
        for t in range(last - 1, bounds[run] - 1, -1):
            beta, ahead, mass = ahead, beta, 0.0
            for j in range(n):
                enter[j] = ahead[j, 0] * table[rows[t + 1], j] / scale
            for i in range(n):
                moving, share, factor = 0.0, 0.0, table[rows[t + 1], i] / scale
                for j in range(n):
                    moving += a[i, j] * enter[j]
                for d in range(ages):
                    beta[i, d] = leave[i, d] * moving + stay[i, d] * ahead[i, d + 1] * factor
                    share += alpha[t, i, d] * beta[i, d]
                onward[i], gamma[t, i] = moving, share
                mass += share
            scale = mass
            for i in range(n):
                gamma[t, i] /= scale
                ending, factor = 0.0, onward[i] / scale
                for d in range(ages):
                    ending += alpha[t, i, d] * leave[i, d]
                    ended[i, d] += alpha[t, i, d] * leave[i, d] * factor
                for j in range(n):
                    xi[i, j] += ending * enter[j] / scale
    return np.hstack((xi * a, ended))


@compiled
def semi_viterbi(
    bounds: Array,
    start: Array,
    a: Array,
    leave: Array,
    stay: Array,
    table: Array,
    rows: Array,
    path: Array,
) -> float:
    """Takes logs."""
    n, ages = leave.shape
    delta, aged, enter, total = np.empty((n, ages)), np.empty((n, ages)), np.empty(n), 0.0
    ending = np.empty((np.diff(bounds).max(), n))
    ending_age = np.empty(ending.shape, np.int32)
    for run in range(len(bounds) - 1):
        first, steps = bounds[run], bounds[run + 1] - bounds[run]
        delta[:], enter[:] = -1e30, start
        for t in range(steps):
            for i in range(n):
                shown = table[rows[first + t], i]
                aged[i, 0] = enter[i] + shown
                for d in range(ages - 1):
                    aged[i, d + 1] = delta[i, d] + stay[i, d] + shown
            delta, aged, enter[:] = aged, delta, -1e300
            for i in range(n):
                top, age = -1e300, 0
                for d in range(ages):
                    if delta[i, d] + leave[i, d] > top:
                        top, age = delta[i, d] + leave[i, d], d
                ending[t, i], ending_age[t, i] = top, age
                for j in range(n):
                    enter[j] = max(enter[j], top + a[i, j])
        total += delta.max()
        t, (state, age) = steps - 1, divmod(int(delta.argmax()), ages)
        while t >= 0:
            path[first + t - age : first + t + 1] = state
            t -= age + 1
            if t >= 0:
                state = (ending[t] + a[:, state]).argmax()
                age = ending_age[t, state]
    return total
