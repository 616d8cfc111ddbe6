"""A forecaster's saved state: its settings and its daily records, which one pass refits."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from jaxphyto.core.errors import InputError
from jaxphyto.core.model import State
from jaxphyto.core.variables import Variable
from jaxphyto.forecast.inflow import Discharge, WaterBalance
from jaxphyto.forecast.records import Records


def to_state(forecaster: Any, records: Records, drivers: list[str]) -> State:
    if callable(forecaster.model):
        raise InputError('A saved model holds no code. Set model to "paper" to save the rest.')
    settings = {
        "settings": asdict(forecaster),
        "drivers": drivers,
        "records": vars(records)
        | {
            "last_day": str(records.last_day.date()),
            "variables": list(map(asdict, records.variables)),
            "sites": [[name, str(table.index[0].date())] for name, table in records.sites.items()],
        },
    }
    tables = enumerate(records.sites.values())
    return State(settings, {f"site_{number}": table.to_numpy() for number, table in tables})


def from_state(state: State) -> tuple[dict[str, Any], Records, list[str]]:
    """The constructor's arguments, the records and the drivers."""
    settings, saved = dict(state.settings["settings"]), state.settings["records"]
    settings["calibration"] = tuple(settings["calibration"])
    if inflow := settings["inflow"]:
        settings["inflow"] = (WaterBalance if "area_km2" in inflow else Discharge)(**inflow)
    variables, sites = list(map(Variable.from_json, saved["variables"])), {}
    for number, (name, first) in enumerate(saved["sites"]):
        values = state.arrays[f"site_{number}"]
        dates = pd.date_range(first, periods=len(values), name="date")
        sites[name] = pd.DataFrame(values, dates, [each.name for each in variables])
    last_day = pd.Timestamp(saved["last_day"])
    records = Records(**saved | {"sites": sites, "variables": variables, "last_day": last_day})
    return settings, records, state.settings["drivers"]
