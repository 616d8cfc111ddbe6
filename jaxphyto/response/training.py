"""Train all members together: step, watch each one's validation error, and stop."""

from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import jax
import numpy as np

from jaxphyto.core.progress import progress
from jaxphyto.response.batches import DrawnBatches, WholeBatches
from jaxphyto.response.network import Network
from jaxphyto.response.recipes import Recipe
from jaxphyto.response.step import Learner, Restraint, member_outputs, step_members

_MAX_DAMPING = 1e10


class Trained(NamedTuple):
    """Each member's best weights and their mean squared validation error, and the steps taken."""

    weights: np.ndarray
    validation_error: np.ndarray
    steps: int


def train(
    network: Network,
    recipe: Recipe,
    x: np.ndarray,
    y: np.ndarray,
    members: int,
    max_steps: int,
    rng: np.random.Generator,
) -> Trained:
    """Train on scaled inputs `x` of shape (inputs, rows) and a scaled target `y`."""
    start = np.stack([recipe.start(network, rng) for _ in range(members)]).astype(y.dtype)
    trains, validates = _split(len(y), members, recipe.split, rng)
    size = max(recipe.batch or len(y), 2 * network.size)
    batches = (
        WholeBatches(x, y, trains) if len(y) <= 4 * size else DrawnBatches(x, y, trains, size, rng)
    )
    damping = np.full(members, recipe.damping, y.dtype)
    curvature = np.zeros((members, network.size, network.size), y.dtype)
    learners = Learner(*jax.device_put((start, damping, curvature)))
    watch = _EarlyStopping(start, recipe)
    steps, decay = 0, 0.0
    with ThreadPoolExecutor(1) as aside, progress("Training networks") as advance:
        # The checks' kernel compiles while the steps' does.
        ready = aside.submit(member_outputs, network, start, x[:, :1])
        while steps < max_steps and watch.active.any():
            restraint = Restraint(*jax.device_put([*np.array([batches.retention, decay], y.dtype)]))
            for batch in batches.draw()[: max_steps - steps]:
                learners = step_members(network, recipe, learners, batch, restraint)
                steps += 1
            ready.result()
            squares = np.square(member_outputs(network, learners.weights, x) - y)
            errors = np.einsum("mr,mr->m", squares, validates) / validates[0].sum()
            better = watch.check(learners, errors)
            batches.adapt(squares, stalled=better.mean() < 0.5)
            decay = recipe.decay * (1 - batches.retention) * min(1.0, float(np.median(errors)))
            advance(1)
    return Trained(watch.best, watch.best_error, steps)


def _split(
    rows: int, members: int, shares: tuple[float, float], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each member's training and validation rows: its own stretches of one shuffled ring."""
    place, validating = rng.permutation(rows), max(1, round(shares[1] * rows))
    training = min(round(shares[0] * rows), rows - validating)
    ring = np.zeros((2, rows), bool)
    ring[0, validating : validating + training] = ring[1, :validating] = True
    turns = [np.roll(ring, member * rows // members, axis=1) for member in range(members)]
    trains, validates = np.stack(turns, axis=1).take(place, axis=2)
    return trains, validates


class _EarlyStopping:
    """Keeps each member's best weights, and retires it when they stop improving."""

    def __init__(self, start: np.ndarray, recipe: Recipe) -> None:
        self.best, self._previous, self._recipe = start.copy(), start, recipe
        self.best_error = np.full(len(start), np.inf)
        self._to_beat = np.full(len(start), np.inf)
        self._stalls = np.zeros(len(start), int)
        self.active = np.ones(len(start), bool)

    def check(self, learners: Learner, errors: np.ndarray) -> np.ndarray:
        """Take note of new validation errors, and say which members made progress."""
        weights = np.asarray(learners.weights)
        keep = self.active & (errors < self.best_error)
        self.best[keep], self.best_error[keep] = weights[keep], errors[keep]
        better = self.active & (errors < self._to_beat)
        self._to_beat[better] = errors[better] * (1 - self._recipe.progress)
        moved = (weights != self._previous).any(axis=1)  # a refused step is not held against it
        self._stalls, self._previous = np.where(better, 0, self._stalls + moved), weights
        self.active &= self._stalls < self._recipe.patience
        self.active &= np.asarray(learners.damping) < _MAX_DAMPING
        return better
