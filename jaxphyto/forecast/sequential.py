"""Every day's posterior of the paper's model from one pass through the record.

A filter runs at each of many nodes in (ar, sigma_add, sigma_obs), and the coefficients are
integrated out exactly. When the posterior drifts from the nodes, new ones are laid over it and
catch up. That gets rarer as the record grows, so the time stays linear in its length.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array
from scipy.special import expit, gammaincinv, ndtri, softmax

from jaxphyto.fitting.compiling import quick_jit
from jaxphyto.forecast import kalman
from jaxphyto.forecast.ensemble import PROBABILITIES, padded

COEFFICIENT_SD = 1000.0  # Eq. 4
SIGMA_RANGE = (0.001, 100.0)  # Eq. 5
_NODES = 2048
_WIDENING = 1.6  # nodes to spare on all sides, so that a bloom seldom calls for new ones
_FREEDOM = 5  # of the Student's t that the nodes follow
_FEWEST_EFFECTIVE = 200.0
_JITTER = 1e-11  # keeps a constant driver apart from the intercept


class Draws(NamedTuple):
    """From the joint posterior, with members along the last axis."""

    intercept: np.ndarray
    ar: np.ndarray
    slopes: np.ndarray
    sigma_add: np.ndarray
    sigma_obs: np.ndarray
    state: np.ndarray


def sizes(steps: kalman.Steps) -> np.ndarray:
    """The root mean square so far of the state and each driver: the priors' units."""
    values = np.column_stack([steps.observed, steps.drivers])
    squares = np.nancumsum(values**2, axis=0) / np.isfinite(values).cumsum(axis=0)
    return np.sqrt(np.where(squares > 0, squares, 1))


class Sequential:
    """The posterior after any number of `steps`. Without `sigma_obs`, that is estimated too."""

    def __init__(self, steps: kalman.Steps, sigma_obs: float | None) -> None:
        self._sizes, self._sigma_obs = sizes(steps), sigma_obs
        length = max(2048, 1 << len(self._sizes).bit_length())
        self._steps = jax.device_put(kalman.Steps(*(padded(np.asarray(s), length) for s in steps)))
        self._unit, self._unit_density = _student_nodes(3 if sigma_obs is None else 2)
        self._done, self._enough = 0, _FEWEST_EFFECTIVE

    def draws(self, count: int, normals: np.ndarray) -> Draws:
        """After `count` steps, which must not fall from call to call."""
        size, *driver_sizes = self._sizes[count - 1]
        self._size, self._precision = size, (np.r_[1, driver_sizes] / size / COEFFICIENT_SD) ** 2
        if not self._done:
            dimensions = len(self._unit)
            centre = np.array([0.7, np.log(0.1 * size), 0])[:dimensions]
            self._lay(centre, np.diag([0.4, 1.5, 1.5][:dimensions]))
        log_weights = self._weighed(count)
        if _effective(log_weights) < self._enough:
            log_weights = self._adapted(log_weights, count)
        chosen = np.searchsorted(np.cumsum(softmax(log_weights)), PROBABILITIES)

        columns, variance, products, _ = (np.asarray(each)[..., chosen] for each in self._filtered)
        information = np.moveaxis(products[1:, 1:], -1, 0)
        information = information * (1 + _JITTER * np.eye(len(self._precision)))
        information += np.diag(self._precision)
        noise = np.linalg.cholesky(information) @ normals[1:].T[..., None]
        coefficients = np.linalg.solve(information, noise - products[0, 1:].T[..., None])[..., 0].T
        state = columns[0] + (coefficients * columns[1:]).sum(0) + np.sqrt(variance) * normals[0]
        ar, sigma_add, sigma_obs = (np.asarray(each)[chosen] for each in self._dynamics)
        return Draws(coefficients[0], ar, coefficients[1:], sigma_add, sigma_obs, state)

    def _adapted(self, log_weights: np.ndarray, count: int) -> np.ndarray:
        for _ in range(30):
            # Weights that a few nodes carry are flattened, or the new nodes would collapse on them.
            power = 1.0
            while _effective(power * log_weights) < 40 and power > 1e-9:
                power /= 2
            weights = softmax(power * log_weights)
            spread = np.cov(self._points, aweights=weights, bias=True)
            root = np.linalg.cholesky(spread + 1e-14 * np.eye(len(spread)))
            self._lay(self._points @ weights, _WIDENING * root)
            log_weights = self._weighed(count)
            if power == 1 and _effective(log_weights) > _FEWEST_EFFECTIVE / 2:
                break
        self._enough = min(_FEWEST_EFFECTIVE, _effective(log_weights) / 2)
        return log_weights

    def _lay(self, centre: np.ndarray, root: np.ndarray) -> None:
        """New nodes in ar, the log of the noise and, if it is free, the sensor's part of that."""
        self._points = centre[:, None] + root @ self._unit
        ar, log_noise, *split = self._points
        noise = np.exp(np.clip(log_noise, -300, 300))
        if split:  # polar coordinates, in which the two noises are nearly independent
            turn = expit(split[0])
            sigmas = noise * np.cos(np.pi / 2 * turn), noise * np.sin(np.pi / 2 * turn)
            log_jacobian = 2 * log_noise - np.logaddexp(0, split[0]) - np.logaddexp(0, -split[0])
        else:
            sigmas, log_jacobian = (noise, np.full(_NODES, self._sigma_obs)), log_noise
        self._dynamics = jax.device_put(kalman.Dynamics(ar, *sigmas))
        self._free_sigmas = np.array(sigmas[: 1 + len(split)])
        self._log_prior = log_jacobian - self._unit_density - (ar / COEFFICIENT_SD) ** 2 / 2
        self._filtered, self._done = _begun(self._steps, self._dynamics), 0

    def _weighed(self, count: int) -> np.ndarray:
        self._filtered, evidence = _advanced(
            self._steps, self._dynamics, self._filtered, self._done, count, self._precision
        )
        self._done = count
        low, high = np.multiply(SIGMA_RANGE, self._size)
        log_weights = np.asarray(evidence) + self._log_prior
        allowed = ((low < self._free_sigmas) & (self._free_sigmas < high)).all(axis=0)
        return np.where(allowed & np.isfinite(log_weights), log_weights, -1e300)


_begun = quick_jit(kalman.begun)


@quick_jit
def _advanced(
    steps: kalman.Steps,
    dynamics: kalman.Dynamics,
    state: kalman.Filtered,
    first: int,
    last: int,
    precision: Array,
) -> tuple[kalman.Filtered, Array]:
    """The filters after more steps, and the log-likelihood with the coefficients integrated out."""

    def step(index: Array, state: kalman.Filtered) -> kalman.Filtered:
        return kalman.stepped(dynamics, state, kalman.Steps(*(each[index] for each in steps)))

    state = jax.lax.fori_loop(first, last, step, state)
    unit = jnp.eye(len(state.products))[..., None]
    matrix = state.products * (1 + _JITTER * unit.at[0].set(0))
    matrix += unit * jnp.pad(precision, (1, 0))[:, None]
    left, pivots = kalman.eliminated(matrix, 1)
    return state, -(sum(map(jnp.log, pivots), state.log_volume) + left[0, 0]) / 2


def _effective(log_weights: np.ndarray) -> float:
    return 1 / np.sum(softmax(log_weights) ** 2)


def _student_nodes(dimensions: int) -> tuple[np.ndarray, np.ndarray]:
    """Evenly spread points of a Student's t, and their log density up to a constant."""
    strides = np.sqrt([2, 3, 5, 7])[: dimensions + 1, None]
    radial, *uniform = (np.arange(_NODES) + 0.5) * strides % 1
    points = ndtri(uniform) / np.sqrt(2 * gammaincinv(_FREEDOM / 2, radial) / _FREEDOM)
    return points, -(_FREEDOM + dimensions) / 2 * np.log1p((points**2).sum(axis=0) / _FREEDOM)
