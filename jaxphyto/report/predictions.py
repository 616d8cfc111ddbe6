"""The page for `predict`."""

import pandas as pd
import xarray as xr

from jaxphyto.core.variables import Variable
from jaxphyto.labelled.names import units_of
from jaxphyto.report import maps, style
from jaxphyto.report.page import Page, Section


def page(predictions: xr.Dataset) -> Page:
    variables = [Variable(str(name), units_of(array)) for name, array in predictions.items()]
    summary = pd.DataFrame(
        {"variable": each.name, "units": each.units}
        | {
            name: float(getattr(predictions[each.name], name)())
            for name in ("min", "median", "max")
        }
        for each in variables
    )
    figure, axes = style.panels(len(variables), 2, (4.4, 3))
    for each, variable in zip(axes, variables, strict=True):
        each.hist(predictions[variable.name].values.ravel(), 50, color=style.PALETTE[0])
        each.set(xlabel=style.label(variable), ylabel="rows")
    whole = predictions[variables[0].name].size >= predictions.rows_used + predictions.rows_dropped
    scope = "Over all rows." if whole else "This and the figures are of evenly spaced cells."
    sections = [Section("Range", scope, summary), Section("Distribution", "", figure)]
    if maps.can_map(predictions[variables[0].name]):
        for variable in variables:
            figure = maps.field_maps({variable.name: predictions[variable.name]}, variable)
            sections.append(Section(f"Map of {variable.name}", "The mean at each place.", figure))
    lead = f"Rows predicted: {predictions.attrs['rows_used']:,}."
    return Page("Predictions", lead, predictions.attrs["notes"], sections)
