"""cascade: the paper's grid of 100 forests of 1,000 trees, on a synthetic survey of its size."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from harness import Plan, Row, timed
from peers import r_forests
from sklearn.ensemble import RandomForestRegressor

import jaxphyto


def rows(plan: Plan) -> Iterator[Row]:
    survey = jaxphyto.synthetic.seagrass(seed=11)
    x = survey.iloc[:, :18].assign(profile=pd.factorize(survey.profile)[0]).astype(float)
    table = pd.DataFrame({"test": 1 * (np.arange(192) >= 136), "y": survey.density}).join(x)
    ours = timed(_grid, table, repeats=plan.repeats(5))
    train, test = table[table.test == 0], table[table.test == 1]
    forest = RandomForestRegressor(1000, max_features=7, min_samples_split=6, random_state=0)
    plain = forest.fit(train.iloc[:, 2:], train.y).score(test.iloc[:, 2:], test.y)
    for package in r_forests.FITS:
        seconds, name, theirs = None, "scikit-learn", plain
        if plan.peers and r_forests.installed(package):
            found = r_forests.grid(package, table)
            seconds, name, theirs = float(found.seconds[0]), package, found.r2.mean()
        check = f"mean R2 {ours.answer.mean():.3f}, and {name}'s {theirs:.3f}"
        right = abs(ours.answer.mean() - theirs) < 0.03
        yield Row("100 settings of 1,000 trees", ours, check, right, f"R's {package}", seconds)


def _grid(table: pd.DataFrame):
    from jaxphyto.cascade import trees

    x, y = table.iloc[:, 2:].to_numpy(np.float32).copy(), table.y.to_numpy()
    test = table.test.to_numpy() == 1
    task, plan = (
        trees.Task(x, y, np.zeros(18, int)),
        trees.Plan(1000, [np.flatnonzero(~test)], [np.flatnonzero(test)], 0),
    )

    def grid():
        found = np.vstack(
            [trees.held_out(task, plan, mtry, range(1, 11), [x])[0] for mtry in range(3, 13)]
        )
        return 1 - np.mean((found[:, test] - y[test]) ** 2, axis=1) / y[test].var()

    return grid
