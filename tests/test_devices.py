"""The hot paths on several devices, and in float32, against one device in full precision."""

import json
import os
import subprocess
import sys

import jax
import numpy as np
import pandas as pd
import pytest

import jaxphyto
from jaxphyto import synthetic


def spread_work():
    """Each job's results, and the number of devices that held them."""
    from jaxphyto.forecast import default
    from jaxphyto.habitats import training
    from jaxphyto.response import training as members

    used = {"members": set(), "starts": set(), "sites": set()}

    def watch(module, name, job):
        def watched(*arguments):
            used[job] |= jax.tree.leaves(result := kernel(*arguments))[0].devices()
            return result

        kernel = getattr(module, name)
        setattr(module, name, watched)

    watch(members, "step_members", "members")
    watch(training, "_epochs", "starts")
    watch(default, "_assimilate", "sites")
    x = np.random.default_rng(0).uniform(-1, 1, (300, 3))
    ensemble = jaxphyto.NeuralEnsemble(5, 4, recipe="paper", max_steps=6, random_state=0)
    lakes = pd.concat(
        synthetic.reservoir(end="2018-10-31", seed=s).assign(site_id=s) for s in range(4)
    )
    results = {
        "members": ensemble.fit(x, np.sin(x).sum(axis=1)).predict_members(x),
        "starts": training.trained(x, np.ones(3), 4, 3, 0).validation,
        "sites": jaxphyto.Forecaster().fit(lakes, "chla_ugL").forecast().members,
    }
    return {job: (results[job].tolist(), len(used[job])) for job in used}


def test_three_devices_give_the_result_of_one():
    runs = [
        subprocess.Popen(
            [sys.executable, __file__],
            env=os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": count},
            stdout=subprocess.PIPE,
        )
        for count in "13"
    ]
    one, three = (json.loads(run.communicate()[0]) for run in runs)
    for job, tolerance in {"members": 1e-8, "starts": 1e-4, "sites": 1e-10}.items():
        np.testing.assert_allclose(three[job][0], one[job][0], tolerance, tolerance)
        assert (one[job][1], three[job][1]) == (1, 3)


@pytest.fixture
def in_both(monkeypatch):
    def both(work):
        full = work()
        monkeypatch.setenv("JAXPHYTO_PRECISION", "float32")
        single = work()
        monkeypatch.delenv("JAXPHYTO_PRECISION")
        assert not np.array_equal(single, full, equal_nan=True)
        return np.asarray(single, float), np.asarray(full, float)

    return both


ENDS = ["estimate", "lower", "upper"]


def test_small_curves_in_float32(in_both, cultures):
    def constants():
        return jaxphyto.recover(cultures, "mu", "nitrate", by="strain").constants[ENDS]

    np.testing.assert_allclose(*in_both(constants), rtol=1e-3)


@pytest.mark.parametrize("cycle", ["steady", "diurnal"])
def test_a_global_fit_and_its_predictions_in_float32(in_both, small_ocean, rng, cycle):
    data = small_ocean.assign(
        biomass=small_ocean.biomass * rng.normal(1, 0.1, small_ocean.biomass.shape)
    )

    def fit():
        result = jaxphyto.recover(data, "biomass", ["po4", "fe"], "irr_mix", light_cycle=cycle)
        means = jaxphyto.predict(result.model, data).mean().to_dataarray()
        return np.r_[result.constants[ENDS][:4].to_numpy().ravel(), means]

    np.testing.assert_allclose(*in_both(fit), rtol=1e-2)


@pytest.mark.parametrize("model", ["default", "paper"])
def test_hindcasts_in_float32(in_both, model):
    forecaster = jaxphyto.Forecaster(model).fit(synthetic.reservoir(), "chla_ugL", "shortwave_Wm2")

    def scores():
        table = forecaster.hindcast("2020-01-01", "2021-08-31").scores
        return table[(table.model == model) & (table.period == "all")][["rmse", "crps", "coverage"]]

    np.testing.assert_allclose(*in_both(scores), rtol=2e-2)


def test_nuts_in_float32(in_both, cultures):
    def medians():
        return (
            jaxphyto.recover(cultures[:18], "mu", "nitrate").posterior(draws=200).summary["median"]
        )

    np.testing.assert_allclose(*in_both(medians), rtol=2e-2)


def test_hundreds_of_members_train_in_bounded_memory():
    from jaxphyto.response.network import Network
    from jaxphyto.response.recipes import RECIPES
    from jaxphyto.response.step import Batch, Learner, Restraint, step_members

    def shaped(*shape):
        return jax.ShapeDtypeStruct(shape, np.float32)

    network, count, rows = Network(3, (25,), "tanh"), 500, 50_000
    learners = Learner(shaped(count, 126), shaped(count), shaped(count, 126, 126))
    batch = Batch(shaped(count, 4, rows), shaped(count, rows), shaped(count, rows))
    step = step_members.lower(
        network, RECIPES["default"], learners, batch, Restraint(shaped(), shaped())
    )
    assert step.compile().memory_analysis().temp_size_in_bytes < 4e9  # its Jacobians are 12.6 GB


if __name__ == "__main__":
    print(json.dumps(spread_work()))
