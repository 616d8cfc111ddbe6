"""The cascade's findings, in the targets' own units."""

import numpy as np
import pandas as pd

from jaxphyto.cascade.request import Request
from jaxphyto.cascade.stages import Choice
from jaxphyto.fitting.metrics import scores


def tested(request: Request, choices: list[Choice]) -> pd.DataFrame:
    """A stage's models share their rows: those with every upstream value, if there are enough."""
    parts, known = [], np.isfinite(request.survey.targets) & request.test[:, None]
    for choice in choices:
        stage, rows = request.stages[choice.stage], known[:, : choice.stage + 1].all(axis=1)
        if rows.sum() < min(10, known[:, choice.stage].sum()):
            if choice.upstream == "observed":
                continue
            rows = known[:, choice.stage]
        names = {"target": stage.name, "upstream": choice.upstream, "row": request.rows[rows] + 1}
        values = {
            "observed": request.survey.targets[rows, choice.stage],
            "predicted": choice.tested[rows],
        }
        parts.append(
            pd.DataFrame(names | {name: stage.undo(each) for name, each in values.items()})
        )
    return pd.concat(parts, ignore_index=True)


def metrics(
    request: Request, held_out: pd.DataFrame, tuning: pd.DataFrame, by: str
) -> pd.DataFrame:
    rows = []
    for (target, upstream), own in held_out.groupby(["target", "upstream"], sort=False):
        (r2,), (rmse,) = scores(own.observed.to_numpy(), own.predicted.to_numpy())
        rows.append(
            {"target": target, "upstream": upstream, "r2": r2, "mse": rmse**2, "rows": len(own)}
        )
    settings = (
        tuning[tuning.chosen].drop(columns=["chosen", "mse"]).rename(columns={"r2": "tuning_r2"})
    )
    table = pd.DataFrame(rows).assign(held_out=request.unit)
    return table.merge(settings, on=["target", "upstream"]).assign(tuned_by=by)


def tuning(request: Request, choices: list[Choice], judged: np.ndarray) -> pd.DataFrame:
    parts = []
    for choice in choices:
        stage = request.stages[choice.stage]
        errors = choice.errors.rename_axis(index="mtry", columns="nodesize").stack()
        variance = np.nanvar(request.survey.targets[judged, choice.stage]) or np.nan
        table = pd.DataFrame({"r2": 1 - errors / variance, "mse": errors * stage.spread**2})
        table["chosen"] = table.index.isin([(choice.mtry, choice.nodesize)])
        parts.append(
            pd.concat({(stage.name, choice.upstream): table}, names=["target", "upstream"])
        )
    return pd.concat(parts).reset_index()


def importance(request: Request, stage: int, rises: np.ndarray) -> pd.DataFrame:
    """As R has it: the mean over trees, and that over its standard error."""
    target, mean, error = request.stages[stage], rises.mean(axis=0), rises.std(axis=0)
    table = {
        "target": target.name,
        "predictor": [each.name for each in (*request.predictors, *request.stages[:stage])],
        "unscaled": mean * target.spread**2,
        "scaled": mean / np.where(error > 0, error, np.inf) * np.sqrt(len(rises)),
    }
    return pd.DataFrame(table).sort_values("unscaled", ascending=False, kind="stable")
