"""cascade: the paper's grid of 100 forests of 1,000 trees, on a synthetic survey of its size."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import Row, timed
from peers import r_forests

import jaxphyto


def rows(quick: bool) -> Iterator[Row]:
    survey = jaxphyto.synthetic.seagrass(seed=11)
    x = survey.iloc[:, :18].assign(profile=pd.factorize(survey.profile)[0]).astype(float)
    table = pd.DataFrame({"test": 1 * (np.arange(192) >= 136), "y": survey.density}).join(x)
    ours = timed(_grid, table, repeats=1 if quick else 5)
    for package in r_forests.FITS:
        seconds, check = None, ""
        if r_forests.installed(package):
            theirs = r_forests.grid(package, table)
            seconds = theirs.seconds[0]
            check = f"mean R2 {ours.answer.mean():.3f} against {theirs.r2.mean():.3f}"
        yield Row("100 settings of 1,000 trees", ours, package, seconds, check)


def _grid(table: pd.DataFrame):
    from jaxphyto.cascade.trees import Plan, Task, held_out

    x, y = table.iloc[:, 2:].to_numpy(np.float32).copy(), table.y.to_numpy()
    test = table.test.to_numpy() == 1
    task, plan = (
        Task(x, y, np.zeros(18, int)),
        Plan(1000, [np.flatnonzero(~test)], [np.flatnonzero(test)], 0),
    )

    def grid():
        found = np.vstack(
            [held_out(task, plan, mtry, range(1, 11), [x])[0] for mtry in range(3, 13)]
        )
        return 1 - np.mean((found[:, test] - y[test]) ** 2, axis=1) / y[test].var()

    return grid
