"""Two ways to join a neural network to hmm-tui, both on simulated data.

    pip install jax optax
    python examples/neural.py FOLDER [--part speech | --part bursts]

speech: a recurrent network classifies each frame of noisy words, and the HMM models the order and
the lengths of their sounds.

bursts: an attention network gives the transitions from the past. It is trained by EM, with the
HMM's ξ as its targets, and never sees a true state.
"""

import argparse
import io
import json
import subprocess
import tomllib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from numpy.typing import NDArray

Array = NDArray[Any]
Weights = dict[str, jax.Array]

WORDS = ["sun", "nut", "tan", "ask"]
STATES = ["pause"] + [f"{word}.{sound}" for word in WORDS for sound in word]
FEATURES, HIDDEN, NOISE = 12, 48, 2.0
FRAMES, BATCH, UPDATES = 100, 32, 800

KINDS, REPEAT, PAUSE, BURST = 3, 0.9, 12, 4
PAST, WIDTH, ROUNDS = 48, 16, 3

random = np.random.default_rng(0)
SOUNDS = {sound: random.normal(size=FEATURES) for sound in sorted({it[-1] for it in STATES})}
SPECTRA = np.array([SOUNDS[state[-1]] for state in STATES])


def speak(frames: int) -> tuple[Array, Array]:
    """Noisy frames, and the true state of each."""
    path: list[int] = []
    while len(path) < frames:
        first = 1 + 3 * int(random.integers(len(WORDS)))
        for state in (0, first, first + 1, first + 2):
            path += [state] * int(random.integers(3, 10))
    states = np.array(path[:frames])
    return SPECTRA[states] + random.normal(0, NOISE, (frames, FEATURES)), states


def network(weights: Weights, frames: jax.Array) -> jax.Array:
    """A gated recurrent unit. It gives ln P(state | the frames so far) at each frame."""

    def step(memory: jax.Array, frame: jax.Array) -> tuple[jax.Array, jax.Array]:
        gates = jax.nn.sigmoid(jnp.r_[frame, memory, 1.0] @ weights["gates"])
        keep, recall = jnp.split(gates, 2)
        fresh = jnp.tanh(jnp.r_[frame, recall * memory, 1.0] @ weights["fresh"])
        memory = keep * memory + (1 - keep) * fresh
        return memory, jax.nn.log_softmax(jnp.r_[memory, 1.0] @ weights["out"])

    return jax.lax.scan(step, jnp.zeros(HIDDEN), frames)[1]


def descend(
    loss: Callable[..., jax.Array], weights: Weights, batch: Callable[[], tuple[Array, Array]]
) -> Weights:
    """Minimises `loss` with Adam."""
    adam = optax.adam(optax.cosine_decay_schedule(0.01, UPDATES))

    def improve(weights: Weights, moments: Any, *data: jax.Array) -> tuple[Weights, Any]:
        changes, moments = adam.update(jax.grad(loss)(weights, *data), moments)
        return optax.apply_updates(weights, changes), moments

    update, moments = jax.jit(improve), adam.init(weights)
    for _ in range(UPDATES):
        weights, moments = update(weights, moments, *batch())
    return weights


def train(frames: Array, states: Array) -> Weights:
    inputs = FEATURES + HIDDEN + 1
    shapes = {
        "gates": (inputs, 2 * HIDDEN),
        "fresh": (inputs, HIDDEN),
        "out": (HIDDEN + 1, len(STATES)),
    }
    weights = {name: jnp.asarray(random.normal(0, 0.1, shape)) for name, shape in shapes.items()}

    def loss(weights: Weights, frames: jax.Array, states: jax.Array) -> jax.Array:
        scores = jax.vmap(network, (None, 0))(weights, frames)
        return -jnp.take_along_axis(scores, states[..., None], axis=2).mean()

    def batch() -> tuple[Array, Array]:
        steps = random.integers(len(states) - FRAMES, size=(BATCH, 1)) + np.arange(FRAMES)
        return frames[steps], states[steps]

    return descend(loss, weights, batch)


def model_file(states: Array) -> str:
    """The HMM, estimated by counting from the states that the network is trained on."""
    moves = np.zeros((len(STATES), len(STATES)))
    np.add.at(moves, (states[:-1], states[1:]), 1)
    visits = moves.sum(axis=1)
    return f"""states = {json.dumps(STATES)}
start = {{ pause = 1 }}
transitions = {(moves / visits[:, None]).tolist()}

[emissions]
kind = "scores"
priors = {(visits / visits.sum()).tolist()}
"""


def run(*command: str | Path) -> Any:
    return json.loads(subprocess.check_output([*command, "--format", "json"]))


def speech(binary: str, folder: Path) -> None:
    model, table = folder / "speech.toml", folder / "scores.csv"

    frames, states = speak(200_000)
    weights = train(frames, states)
    model.write_text(model_file(states))

    frames, states = speak(10_000)
    scores = np.asarray(network(weights, jnp.asarray(frames)))
    rows = [[*map(str, row), STATES[state]] for row, state in zip(scores, states, strict=True)]
    table.write_text("".join(",".join(row) + "\n" for row in [[*STATES, "truth"], *rows]))

    print(f"network alone     {np.mean(scores.argmax(axis=1) == states):.1%}")
    for method in ("filter", "viterbi"):
        decoded = run(binary, "decode", model, table, "--labels", "truth", "--method", method)
        print(f"with HMM {method:8} {decoded['accuracy']:.1%}")


def signal(steps: int) -> Array:
    """Bursts of three levels between long pauses. Most bursts have the level of the one before."""
    levels: list[int] = []
    level = 1
    while len(levels) < steps:
        if random.random() > REPEAT:
            level = 1 + int(random.integers(KINDS))
        levels += [0] * random.geometric(1 / PAUSE) + [level] * random.geometric(1 / BURST)
    return random.normal(levels[:steps], 0.3)


def pasts(values: Array) -> Array:
    """The values before each transition. The network sees no others, so P stays a likelihood."""
    return np.lib.stride_tricks.sliding_window_view(np.r_[np.zeros(PAST - 1), values[:-1]], PAST)


def attention(weights: Weights, past: jax.Array) -> jax.Array:
    """One head of attention over the past. It gives the N×N scores of the next transition."""
    embedded = jnp.tanh(past[:, None] * weights["gain"] + weights["bias"])
    logits = embedded @ (weights["query"] @ embedded[-1])
    focus = jax.nn.softmax(logits + weights["recency"] * jnp.arange(PAST))
    hidden = jnp.tanh(jnp.r_[focus @ embedded, 1.0] @ weights["hidden"])
    return (hidden @ weights["out"]).reshape(KINDS + 1, KINDS + 1)


def bursts(binary: str, folder: Path) -> None:
    model, scores = folder / "bursts.toml", folder / "moves.npy"
    values = {folder / "train.txt": signal(40_000), folder / "test.txt": signal(20_000)}
    for file, numbers in values.items():
        np.savetxt(file, numbers, "%.6f")
    seen, unseen = values
    run(binary, "train", seen, "--states", str(KINDS + 1), "-o", model)
    base = jnp.log(jnp.array(tomllib.loads(model.read_text())["transitions"]) + 1e-30)

    shapes = {
        "gain": [WIDTH],
        "bias": [WIDTH],
        "query": [WIDTH, WIDTH],
        "hidden": [WIDTH + 1, WIDTH],
    }
    weights = {name: jnp.asarray(random.normal(0, 0.3, shape)) for name, shape in shapes.items()}
    # With scores of zero, the first E step is that of the constant matrix.
    weights |= {"out": jnp.zeros((WIDTH, base.size)), "recency": jnp.full(1, 0.1)}
    moves = jax.vmap(attention, (None, 0))

    def scored(file: Path) -> list[str | Path]:
        np.save(scores, np.asarray(moves(weights, pasts(values[file])), float))
        return [model, file, "--transition-scores", scores]

    def loss(weights: Weights, past: jax.Array, xi: jax.Array) -> jax.Array:
        return -(xi * jax.nn.log_softmax(base + moves(weights, past))).sum() / len(xi)

    def batch(past: Array, xi: Array) -> tuple[Array, Array]:
        steps = random.integers(len(xi), size=16 * BATCH)
        return past[steps], xi[steps]

    print(
        f"held-out ln P, constant matrix  {run(binary, 'score', model, unseen)['log_likelihood']:.1f}"
    )
    for done in range(1, ROUNDS + 1):
        command = [binary, "trellis", *scored(seen), "--show", "xi", "--format", "npy"]
        xi = np.load(io.BytesIO(subprocess.check_output(command)))
        weights = descend(loss, weights, partial(batch, pasts(values[seen]), xi))
        held_out = run(binary, "score", *scored(unseen))["log_likelihood"]
        print(f"held-out ln P, EM round {done}       {held_out:.1f}")


def main() -> None:
    parts = {"speech": speech, "bursts": bursts}
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("folder", type=Path, help="where to write the models and the data")
    flags.add_argument("--part", choices=parts, default="speech")
    flags.add_argument("--binary", default="hmm-tui")
    args = flags.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    parts[args.part](args.binary, args.folder)


if __name__ == "__main__":
    main()
