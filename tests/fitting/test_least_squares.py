import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxphyto.fitting.least_squares import least_squares, linearize


def solve(residuals, starts, free=1.0, **settings):
    def moments_at(jobs, x):
        return np.asarray(linearize(residuals, x, free + 0 * x, np.zeros((len(x), 1, 1)))[0])

    with jax.enable_x64(True):
        return least_squares(moments_at, np.array(starts, float), **settings)


def rosenbrock(x, _):
    return jnp.stack([10 * (x[1] - x[0] ** 2), 1 - x[0]])


def test_finds_rosenbrocks_minimum_from_each_start():
    found = solve(rosenbrock, [[-1.2, 1], [3, -4], [1, 1]])
    assert found.converged.all()
    np.testing.assert_allclose(found.x, 1, rtol=1e-9)


def test_a_held_parameter_stays():
    found = solve(rosenbrock, [[2, 0]], free=np.array([0.0, 1.0]))
    np.testing.assert_allclose(found.x, [[2, 4]], rtol=1e-6)


def test_reports_what_did_not_converge():
    assert not solve(rosenbrock, [[-1.2, 1]], max_steps=3).converged.any()


def test_backs_away_from_nan_and_keeps_problems_apart():
    found = solve(lambda x, _: jnp.log(x) + 3, [[1.0], [-1.0]])
    assert found.converged.tolist() == [True, False]
    assert found.x[0, 0] == pytest.approx(np.exp(-3))


def test_stops_at_a_bound():
    found = solve(rosenbrock, [[0, 0]], bounds=np.array([[-np.inf, -np.inf], [0.5, np.inf]]))
    assert found.converged.all()
    np.testing.assert_allclose(found.x, [[0.5, 0.25]], rtol=1e-6)
