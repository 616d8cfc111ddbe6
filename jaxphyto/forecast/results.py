"""What a forecast and a hindcast give."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from jaxphyto.forecast.ensemble import MEMBERS
from jaxphyto.forecast.paper import Paper
from jaxphyto.forecast.records import Records
from jaxphyto.labelled.names import without_units


@dataclass(frozen=True)
class Forecast:
    """One issue date's forecast at each site.

    Attributes:
        summary: For each site and date: the mean, the median, the 95% interval of the observation,
            and the chance of passing the threshold.
        members: The ensemble, with a row for each row of `summary`.
        uncertainty: Their variance, and each source's share of it.
        parameters: The posterior of the paper's model.
        selection: The subsets of drivers by AICc, if they were selected.
        track_record: A hindcast of the days before, if one was asked for and could be made.
    """

    summary: pd.DataFrame
    members: np.ndarray
    uncertainty: pd.DataFrame
    parameters: pd.DataFrame | None
    selection: pd.DataFrame | None
    records: Records
    notes: list[str]
    track_record: "Hindcast | None"

    def submission(
        self, model_id: str = "jaxphyto", project_id: str | None = None, variable: str | None = None
    ) -> pd.DataFrame:
        """The ensemble in the Ecological Forecasting Initiative's format."""
        rows, labels = self.summary, self.records.labels
        stamp = "%Y-%m-%d %H:%M:%S"
        table = pd.DataFrame(
            {
                "project_id": project_id or labels.get("project_id", "neon4cast"),
                "model_id": model_id,
                "datetime": rows.date.dt.strftime(stamp),
                "reference_datetime": rows.issue_date.dt.strftime(stamp),
                "duration": "P1D",
                "site_id": rows.site_id,
                **{name: labels[name] for name in labels.keys() & {"depth_m"}},
                "family": "ensemble",
            }
        )
        return (
            table.loc[table.index.repeat(MEMBERS)]
            .assign(
                parameter=np.tile(np.arange(1, MEMBERS + 1), len(table)),
                variable=variable or without_units(self.records.target.name),
                prediction=self.members.ravel(),
            )
            .reset_index(drop=True)
        )


@dataclass(frozen=True)
class Hindcast:
    """Forecasts from past days, each made from what was known by then.

    Attributes:
        table: A row for each site, issue date, horizon and model, the two nulls included.
        scores: RMSE, CRPS and coverage by site, period, horizon and model.
        uncertainty: For each forecast, its variance and each source's share of that.
        parameters: The posterior of the paper's model on the last issue date.
        selection: The subsets of drivers by AICc, if they were selected.
    """

    table: pd.DataFrame
    scores: pd.DataFrame
    uncertainty: pd.DataFrame
    parameters: pd.DataFrame | None
    selection: pd.DataFrame | None
    records: Records
    notes: list[str]


def parameter_table(engine: Paper, drivers: list[str]) -> pd.DataFrame:
    """On the square-root scale, with R-hat and the effective size if NUTS was used."""
    draws = engine.posterior._asdict()
    sites = engine.chains or {name: draws[name].T[None] for name in draws if name != "state"}
    rows = []
    for site in dict.fromkeys(name for name in (*draws, *sites) if name in sites):
        chains = sites[site]
        columns = np.moveaxis(chains.reshape(*chains.shape[:2], -1), -1, 0)
        names = [site] if chains.ndim == 2 else [f"{site}_{n}" for n in range(len(columns))]
        names = [f"slope_{name}" for name in drivers] if site == "slopes" else names
        for name, column in zip(names, columns, strict=True):
            lower, upper = np.quantile(column, [0.025, 0.975])
            row = {"parameter": name, "mean": column.mean(), "sd": column.std()}
            row |= {"lower": lower, "upper": upper}
            if engine.chains:
                from jaxphyto.fitting.nuts import convergence

                row |= zip(
                    ("r_hat", "effective_size"), map(float, convergence(column)), strict=True
                )
            rows.append(row)
    return pd.DataFrame(rows)
