"""Figures of forecasts, and of how they have fared."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

from jaxphyto.core.variables import Variable
from jaxphyto.forecast.results import Forecast
from jaxphyto.forecast.scores import NULLS
from jaxphyto.report import style

_BLUE, _RED = style.PALETTE[:2]
_NULL_LINES = {"persistence": ("k", "--"), "climatology": (style.GREY, ":")}
_AHEAD = "days ahead"


def fans(forecast: Forecast, sites: list[str]) -> Figure:
    """The recent record and the forecast at each site."""
    target, alone = forecast.records.target, len(sites) == 1
    figure, axes = style.panels(len(sites), 2, (8, 3.4) if alone else (4.4, 2.3))
    for each, site in zip(axes, sites, strict=True):
        own = (forecast.summary.site_id == site).to_numpy()
        rows, record = forecast.summary[own], forecast.records.sites[site][target.name]
        recent = record.iloc[-max(45, 3 * rows.horizon_days.max()) :]
        each.plot(recent.index, recent, "k.", markersize=4, label="observed")
        quartiles = np.quantile(forecast.members[own], [0.25, 0.75], axis=1)
        for share, band, alpha in (("95%", (rows.lower, rows.upper), 0.2), ("50%", quartiles, 0.4)):
            if len(rows) > 2:
                each.fill_between(rows.date, *band, color=_BLUE, alpha=alpha, lw=0, label=share)
            else:
                each.vlines(rows.date, *band, color=_BLUE, alpha=alpha, lw=9, label=share)
        each.plot(rows.date, rows["median"], ".-", color=_BLUE, markersize=3, label="median")
        each.axhline(rows.threshold.iloc[0], color=_RED, lw=0.8, label="bloom threshold")
        each.set(ylabel=style.label(target), ylim=(0, None))
        _dated(each)
        style.title(each, "" if alone else site)
    style.legend(figure, axes[0])
    return figure


def series(panels: Mapping[str, pd.DataFrame], target: Variable) -> Figure:
    """Forecasts at one horizon in each panel, against what was then observed."""
    figure, axes = style.panels(len(panels), 1, (8.5, 1.9))
    dates = pd.concat([rows.date for rows in panels.values()])
    period = dates.min() - pd.Timedelta(days=2), dates.max() + pd.Timedelta(days=2)
    for each, (name, rows) in zip(axes, panels.items(), strict=True):
        rows = rows.set_index("date").asfreq("D")
        each.fill_between(
            rows.index, rows.lower, rows.upper, color=_BLUE, alpha=0.25, lw=0, label="95%"
        )
        each.plot(rows.index, rows["mean"], color=_BLUE, lw=0.9, label="mean")
        each.plot(rows.index, rows.observed, "k.", markersize=2, label="observed")
        top = 1.5 * rows[["observed", "median"]].max().max()
        each.set(ylabel=style.label(target), ylim=(0, min(top, each.get_ylim()[1]) or 1))
        each.set_xlim(*period)
        _dated(each)
        style.title(each, name)
    style.legend(figure, axes[0])
    return figure


def by_horizon(panels: Mapping[str, tuple[pd.DataFrame, str]], target: Variable) -> Figure:
    """In each panel, one column of a table of scores, with a line for each model."""
    figure, axes = style.panels(len(panels), 3, (3.0, 2.6))
    for each, (name, (scores, column)) in zip(axes, panels.items(), strict=True):
        for number, (model, rows) in enumerate(scores.groupby("model", sort=False)):
            colour, line = _NULL_LINES.get(str(model), (style.PALETTE[number % 8], "-"))
            marker = "" if model in NULLS and len(rows) > 1 else "o"
            each.plot(
                rows.horizon_days,
                rows[column],
                line,
                marker=marker,
                markersize=3,
                color=colour,
                label=style.plain(model),
            )
        if column == "coverage":
            each.axhline(0.95, color=_RED, lw=0.8)
            each.set(ylabel="share within the 95% interval", ylim=(None, 1.01))
        else:
            each.set(ylabel=style.label(target, f"{column.upper()} of "), ylim=(0, None))
        each.set(xlabel=_AHEAD)
        each.locator_params("x", integer=True)
        style.title(each, name)
    style.legend(figure, axes[0])
    return figure


def skill_by_site(scores: pd.DataFrame) -> Figure:
    """For many sites, whose errors do not share a scale."""
    figure, axes = style.panels(2, 2, (4.2, 2.8))
    labels = {"skill": "CRPS below persistence's, %", "coverage": "within the 95% interval, %"}
    for each, (column, text), goal in zip(axes, labels.items(), (0, 95), strict=True):
        table = 100 * scores.pivot(index="horizon_days", columns="site_id", values=column)
        each.plot(table.index, table, ".-", color=style.GREY, lw=0.6, markersize=2)
        each.plot(table.index, table.median(axis=1), ".-", color=_BLUE, lw=2, label="median site")
        each.axhline(goal, color=_RED, lw=0.8)
        each.set(xlabel=_AHEAD, ylabel=text)
    style.legend(figure, axes[0])
    return figure


def ranks(panels: Mapping[str, pd.DataFrame]) -> Figure:
    """Where observations fell among the members."""
    figure, axes = style.panels(len(panels), 3, (3.0, 2.3), sharey=True)
    for each, (name, rows) in zip(axes, panels.items(), strict=True):
        found = 100 * rows["rank"].dropna()
        weights = np.full(len(found), 100 / max(len(found), 1))
        each.hist(found, range(0, 101, 10), weights=weights, color=_BLUE, rwidth=0.92)
        each.axhline(10, color=_RED, lw=0.8)
        each.set(xlabel="percentile of the forecast")
        style.title(each, name)
    axes[0].set(ylabel="observations, %")
    return figure


def shares_by_horizon(uncertainty: pd.DataFrame) -> Figure:
    figure, (axes,) = style.panels(1, 1, (7, 2.6))
    shares = _shares(uncertainty).groupby(uncertainty.horizon_days).mean()
    below = shares.cumsum(axis=1) - shares
    for number, name in enumerate(shares):
        colour = style.PALETTE[number % 8]
        axes.bar(
            shares.index, shares[name], bottom=below[name], color=colour, label=style.plain(name)
        )
    axes.set(xlabel=_AHEAD, ylabel="share of the variance", ylim=(0, 1))
    axes.locator_params("x", integer=True)
    style.legend(figure, axes)
    return figure


def shares_over_time(panels: Mapping[str, pd.DataFrame], target: Variable) -> Figure:
    """The sources at one horizon in each panel, and the forecast's standard deviation."""
    figure, axes = style.panels(len(panels), 1, (8.5, 1.8))
    for each, (name, rows) in zip(axes, panels.items(), strict=True):
        rows = rows.set_index("date").asfreq("D")
        shares = _shares(rows).fillna(0)
        each.stackplot(
            rows.index, shares.T, labels=map(style.plain, shares), colors=style.PALETTE, alpha=0.8
        )
        each.set(ylabel="share of the variance", ylim=(0, 1))
        total = each.twinx()
        total.plot(rows.index, np.sqrt(rows.variance), "k", lw=0.8)
        total.set_ylabel(style.label(target, "sd of "), fontsize=9)
        total.set_ylim(bottom=0)
        total.tick_params(labelsize=8)
        each.margins(x=0)
        _dated(each)
        style.title(each, name)
    style.legend(figure, axes[0])
    return figure


def _shares(uncertainty: pd.DataFrame) -> pd.DataFrame:
    return uncertainty.loc[:, "process":].fillna(0)


def _dated(axes: Axes) -> None:
    locator = AutoDateLocator(minticks=3, maxticks=9)
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))
