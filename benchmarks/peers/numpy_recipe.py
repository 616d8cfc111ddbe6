"""The paper's training recipe (MATLAB's trainlm) in vectorised NumPy, one network at a time."""

from contextlib import suppress

import numpy as np
from scipy.linalg import LinAlgError, cho_factor, cho_solve

UNITS = 25


def ensemble(x: np.ndarray, y: np.ndarray, x_test: np.ndarray, members: int) -> np.ndarray:
    """Each member's predictions for `x_test`."""

    def scaled(values, like):
        return 2 * (values - like.min(axis=0)) / np.ptp(like, axis=0) - 1

    inputs, tests = (np.column_stack([scaled(each, x), np.ones(len(each))]) for each in (x, x_test))
    trained = [_train(inputs, scaled(y, y), np.random.default_rng(seed)) for seed in range(members)]
    return (np.array([_output(weights, tests) for weights in trained]) + 1) / 2 * np.ptp(
        y
    ) + y.min()


def _hidden(weights, x):
    return np.tanh(x @ weights[: -UNITS - 1].reshape(-1, UNITS))


def _output(weights, x):
    return _hidden(weights, x) @ weights[-UNITS - 1 : -1] + weights[-1]


def _train(x, y, rng):
    train, validate, _ = np.split(rng.permutation(len(y)), [int(0.7 * len(y)), int(0.85 * len(y))])
    x_validate, y_validate, x, y = x[validate], y[validate], x[train], y[train]
    length = 1.4 * UNITS ** (1 / (x.shape[1] - 1))
    rows = rng.uniform(-1, 1, (x.shape[1] - 1, UNITS))
    first = np.vstack([rows / np.linalg.norm(rows, axis=0), np.linspace(-1, 1, UNITS)])
    weights = np.concatenate([length * first.ravel(), rng.uniform(-1, 1, UNITS + 1)])

    jacobian = np.ones((len(weights), len(y)))
    errors, mu, best, best_error, stalls = _output(weights, x) - y, 1e-3, weights, np.inf, 0
    for _ in range(1000):
        hidden = _hidden(weights, x).T
        slopes = (1 - hidden**2) * weights[-UNITS - 1 : -1, None]
        np.multiply(x.T[:, None], slopes, out=jacobian[: -UNITS - 1].reshape(-1, UNITS, len(y)))
        jacobian[-UNITS - 1 : -1] = hidden
        curvature, gradient = jacobian @ jacobian.T, jacobian @ errors
        if 2 * np.linalg.norm(gradient) / len(y) < 1e-7:
            break
        while mu <= 1e10:
            with suppress(LinAlgError):
                damped = cho_factor(curvature + mu * np.eye(len(weights)))
                trial = weights - cho_solve(damped, gradient)
                trial_errors = _output(trial, x) - y
                if trial_errors @ trial_errors < errors @ errors:
                    weights, errors, mu = trial, trial_errors, mu / 10
                    break
            mu *= 10
        error = np.mean((_output(weights, x_validate) - y_validate) ** 2)
        if error < best_error:
            best, best_error, stalls = weights, error, 0
        elif (stalls := stalls + 1) == 6 or mu > 1e10:
            break
    return best
