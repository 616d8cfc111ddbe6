"""NeuralEnsemble: time to a given error on held-out rows.

Each trainer is stopped at the first step that meets the goal, found off the clock. Ours still
pays for its scaling, validation checks and compilation.
"""

import statistics
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec

import numpy as np
from harness import (
    Plan,
    Row,
    Timing,
    clocked,
    in_new_process,
    median,
    split_rows,
    timed,
    unexplained,
)
from peers import numpy_recipe

GOAL = 1e-4
USUAL_FINAL = 3e-4  # the goal when the recipe is not run
BATCHES = (256, 512, 1024, 2048, 4096, 8192)


def rows(plan: Plan) -> Iterator[Row]:
    data = x, y, x_test, y_test = split_rows()
    seeds = range(plan.repeats(5))

    whole = timed(_fit, x, y, 0, 2000, repeats=plan.repeats(3))
    left = unexplained(whole.answer.predict(x_test), y_test)
    yield Row("ensemble, to its own stop", whole, f"1 - R2 is {left:.0e}", left < GOAL)

    ours = _time_to(data, seeds, lambda members: unexplained(members, y_test).max() <= GOAL)
    peer, seconds = "torch-levenberg-marquardt", None
    if plan.peers and find_spec("torch_levenberg_marquardt"):
        inputs, target = whole.answer.input_scaler_.apply, whole.answer.target_scaler_.apply
        scaled = inputs(x), target(y), inputs(x_test), target(y_test)
        times = {
            batch: statistics.median(in_new_process(_torch, scaled, batch, seed) for seed in seeds)
            for batch in BATCHES
        }
        batch = min(times, key=times.get)
        peer, seconds = f"{peer}, best batch ({batch})", times[batch]
    yield Row("ensemble, every network to 1e-4", ours, *_met(ours, y_test, GOAL), peer, seconds)

    seconds, final = None, USUAL_FINAL
    if plan.peers and not plan.quick:
        seconds, predictions = clocked(lambda: numpy_recipe.ensemble(x, y, x_test, 10))
        final = unexplained(predictions.mean(axis=0), y_test)
    ours = _time_to(data, seeds, lambda members: unexplained(members.mean(axis=0), y_test) <= final)
    path, peer = f"ensemble, to the recipe's final {final:.1e}", "the paper's recipe in NumPy"
    yield Row(path, ours, *_met(ours, y_test, final), peer, seconds)


def _met(ours: Timing, y_test: np.ndarray, goal: float) -> tuple[str, bool]:
    left = unexplained(ours.answer.mean(axis=0), y_test)
    return f"their mean's 1 - R2 is {left:.0e}", left <= goal


def _time_to(data, seeds, good_enough) -> Timing:
    """The median over seeds. Its answer is what the timed members predict."""
    x, y, x_test, _ = data
    runs = []
    for seed in seeds:
        fitted = ((steps, _fit(x, y, seed, steps)()) for steps in range(2, 2001, 2))
        steps = next(steps for steps, model in fitted if good_enough(model.predict_members(x_test)))
        run = timed(_fit, x, y, seed, steps)
        runs.append(run._replace(answer=run.answer.predict_members(x_test)))
    return median(runs)


def _fit(x, y, seed, steps):
    from jaxphyto import NeuralEnsemble

    return lambda: NeuralEnsemble(max_steps=steps, random_state=seed).fit(x, y)


def _torch(scaled, batch, seed):
    return import_module("peers.torch_lm").seconds_to_reach(GOAL, scaled, batch, 10, seed)
