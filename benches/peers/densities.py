"""Each distribution as a careful user of Numba would write it.

Constants are computed once for each state, and functions of the data once for each step. The
parameters are on their links' scales.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from .cases import Array
from .loops import compiled

TRIALS = 20
LN_TAU = math.log(math.tau)


@dataclass(frozen=True)
class Exponential:
    """ln f(x) = base(x) + c + η₁ t₁(x) + η₂ t₂(x)."""

    # From x to base, t₁ and t₂.
    statistics: Callable[[float], tuple[float, float, float]]
    # From one state's parameters to c, η₁ and η₂.
    coefficients: Callable[..., tuple[float, float, float]]


@dataclass(frozen=True)
class General:
    """A distribution without sufficient statistics."""

    # From one state's parameters to the numbers that the two functions below take.
    constants: Callable[..., tuple[float, ...]]
    # What the states share of a value.
    shared: Callable[[float], tuple[float, float]]
    log_density: Callable[[float, float, Array], float]
    # The log-density and its gradient, padded to three parameters.
    slopes: Callable[[float, float, Array], tuple[float, float, float, float]]


@compiled
def powers(x: float) -> tuple[float, float, float]:
    return 0.0, x, x * x


@compiled
def log_powers(x: float) -> tuple[float, float, float]:
    ln = math.log(x)
    return -ln, ln, ln * ln


@compiled
def value_and_log(x: float) -> tuple[float, float, float]:
    return 0.0, x, math.log(x)


@compiled
def both_logs(x: float) -> tuple[float, float, float]:
    return 0.0, math.log(x), math.log1p(-x)


@compiled
def direction(x: float) -> tuple[float, float, float]:
    return 0.0, math.cos(x), math.sin(x)


LN_FACTORIALS = special.gammaln(np.arange(4096) + 1)


@compiled
def count(x: float) -> tuple[float, float, float]:
    return -LN_FACTORIALS[int(x)], x, 0.0


@compiled
def successes(x: float) -> tuple[float, float, float]:
    ways = LN_FACTORIALS[TRIALS] - LN_FACTORIALS[int(x)] - LN_FACTORIALS[TRIALS - int(x)]
    return ways, x, 0.0


@compiled
def indicators(x: float) -> tuple[float, float, float]:
    return 0.0, 1.0 * (x == 1), 1.0 * (x == 2)


def normal(mean: float, ln_sd: float) -> tuple[float, float, float]:
    precision = math.exp(-2 * ln_sd)
    return -ln_sd - (LN_TAU + mean * mean * precision) / 2, mean * precision, -precision / 2


def gamma(ln_mean: float, ln_sd: float) -> tuple[float, float, float]:
    shape, rate = math.exp(2 * (ln_mean - ln_sd)), math.exp(ln_mean - 2 * ln_sd)
    return shape * math.log(rate) - math.lgamma(shape), -rate, shape - 1


def beta(log_odds: float, ln_precision: float) -> tuple[float, float, float]:
    a, b = math.exp(ln_precision) * special.expit([log_odds, -log_odds])
    return -special.betaln(a, b), a - 1, b - 1


def von_mises(mean: float, ln_kappa: float) -> tuple[float, float, float]:
    kappa = math.exp(ln_kappa)
    constant = -LN_TAU - math.log(special.i0e(kappa)) - kappa
    return constant, kappa * math.cos(mean), kappa * math.sin(mean)


@compiled
def itself(x: float) -> tuple[float, float]:
    return x, 0.0


@compiled
def logarithm(x: float) -> tuple[float, float]:
    return math.log(x), 0.0


@compiled
def unit_vector(x: float) -> tuple[float, float]:
    return math.cos(x), math.sin(x)


def t_constants(location: float, ln_scale: float, ln_df: float) -> tuple[float, ...]:
    df = math.exp(ln_df)
    peak = -special.betaln(df / 2, 0.5) - ln_df / 2 - ln_scale
    by_df = df / 2 * (special.digamma(df / 2 + 0.5) - special.digamma(df / 2)) - 0.5
    return location, math.exp(-2 * ln_scale) / df, df, peak, by_df


@compiled
def t_density(x: float, _: float, c: Array) -> float:
    return float(c[3] - (c[2] + 1) / 2 * math.log(1 + (x - c[0]) ** 2 * c[1]))


@compiled
def t_slopes(x: float, _: float, c: Array) -> tuple[float, float, float, float]:
    distance = (x - c[0]) ** 2 * c[1]
    ln, weight = math.log(1 + distance), (c[2] + 1) / (1 + distance)
    by_df = c[4] + (weight * distance - c[2] * ln) / 2
    return c[3] - (c[2] + 1) / 2 * ln, weight * (x - c[0]) * c[1], weight * distance - 1, by_df


@compiled
def weibull_density(ln: float, _: float, c: Array) -> float:
    z = c[2] * (ln - c[0])
    return float(c[1] - ln + z - math.exp(z))


@compiled
def weibull_slopes(ln: float, _: float, c: Array) -> tuple[float, float, float, float]:
    z = c[2] * (ln - c[0])
    hazard = math.exp(z)
    return c[1] - ln + z - hazard, c[2] * (hazard - 1), 1 + z * (1 - hazard), 0.0


def cauchy_constants(mean: float, log_odds: float) -> tuple[float, ...]:
    rho = special.expit(log_odds)
    return math.cos(mean), math.sin(mean), rho, math.log1p(-rho * rho) - LN_TAU


@compiled
def cauchy_density(cos: float, sin: float, c: Array) -> float:
    return float(c[3] - math.log(1 + c[2] * (c[2] - 2 * (cos * c[0] + sin * c[1]))))


@compiled
def cauchy_slopes(cos: float, sin: float, c: Array) -> tuple[float, float, float, float]:
    along, across, rho = cos * c[0] + sin * c[1], sin * c[0] - cos * c[1], c[2]
    below = 1 + rho * (rho - 2 * along)
    by_rho = -2 * rho * (rho / (1 + rho) + (1 - rho) * (rho - along) / below)
    return c[3] - math.log(below), 2 * rho * across / below, by_rho, 0.0


def nb_constants(ln_mean: float, ln_size: float) -> tuple[float, ...]:
    size, ln_total = math.exp(ln_size), float(np.logaddexp(ln_mean, ln_size))
    ln_p, ln_q = ln_size - ln_total, ln_mean - ln_total
    by_size = ln_p + math.exp(ln_q) - special.digamma(size)
    return size, size * ln_p - math.lgamma(size), ln_q, math.exp(ln_p), math.exp(ln_mean), by_size


@compiled
def nb_density(x: float, _: float, c: Array) -> float:
    return float(math.lgamma(x + c[0]) - LN_FACTORIALS[int(x)] + c[1] + x * c[2])


@compiled
def digamma(x: float) -> float:
    shifted = 0.0
    while x < 6:
        shifted, x = shifted - 1 / x, x + 1
    square = 1 / (x * x)
    series = square * (1 / 12 - square * (1 / 120 - square * (1 / 252 - square / 240)))
    return shifted + math.log(x) - 0.5 / x - series


@compiled
def nb_slopes(x: float, _: float, c: Array) -> tuple[float, float, float, float]:
    by_size = c[0] * (digamma(x + c[0]) + c[5]) - x * c[3]
    return nb_density(x, 0.0, c), c[3] * (x - c[4]), by_size, 0.0


DENSITIES: dict[str, Exponential | General] = {
    "normal": Exponential(powers, normal),
    "student-t": General(t_constants, itself, t_density, t_slopes),
    "log-normal": Exponential(log_powers, normal),
    "gamma": Exponential(value_and_log, gamma),
    "exponential": Exponential(powers, lambda ln: (-ln, -math.exp(-ln), 0.0)),
    "weibull": General(
        lambda scale, shape: (scale, shape, math.exp(shape)),
        logarithm,
        weibull_density,
        weibull_slopes,
    ),
    "beta": Exponential(both_logs, beta),
    "von-mises": Exponential(direction, von_mises),
    "wrapped-cauchy": General(cauchy_constants, unit_vector, cauchy_density, cauchy_slopes),
    "poisson": Exponential(count, lambda ln: (-math.exp(ln), ln, 0.0)),
    "negative-binomial": General(nb_constants, itself, nb_density, nb_slopes),
    "bernoulli": Exponential(powers, lambda odds: (-np.logaddexp(0, odds), odds, 0.0)),
    "binomial": Exponential(successes, lambda odds: (-TRIALS * np.logaddexp(0, odds), odds, 0.0)),
    "categorical": Exponential(indicators, lambda a, b: (-special.logsumexp([0, a, b]), a, b)),
}
