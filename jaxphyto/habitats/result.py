"""A map of habitats, what marks each one, and the plankton in it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.variables import Variable
from jaxphyto.habitats import aggregation
from jaxphyto.habitats.features import Feature
from jaxphyto.habitats.sections import Survey
from jaxphyto.labelled.columns import Columns
from jaxphyto.labelled.names import listed, plain_name

_MARKING = 0.5  # standard deviations from the mean of all cells


@dataclass(frozen=True)
class HabitatMap:
    """Habitats on one transect or several.

    Attributes:
        cells: A row for each filled cell: its place, `habitat`, the features and the two codes.
        labels: For each input row, the `habitat` of its cell, and for new data whether that is
            `unfamiliar`.
        features: The features that were used, with their units.
        sweep: The settings of HDBSCAN and their scores, if it was run.
        separate: Whether each transect's habitats were found and numbered on their own.
    """

    cells: pd.DataFrame
    labels: pd.DataFrame
    features: list[Variable]
    sweep: pd.DataFrame | None
    separate: bool
    survey: Survey
    notes: list[str]

    @property
    def habitats(self) -> pd.DataFrame:
        """Each one's share of the cells, its middle 80% of depths, and its features' medians."""
        names = [each.name for each in self.features]
        values = self.cells[names].clip(*self.cells[names].quantile([0.01, 0.99]).to_numpy())
        keys = ["transect"] * self.separate + ["habitat"]
        groups, by = self.cells.groupby(keys), [self.cells[key] for key in keys]
        peers = values.groupby(self.cells.transect if self.separate else np.zeros(len(values)))
        marks = ((values - peers.transform("mean")) / peers.transform("std")).groupby(by).mean()
        table = pd.DataFrame(
            {
                "marked_by": marks.apply(_marked_by, axis=1),
                "share": groups.size() / len(self.cells),
                "top": groups.depth.quantile(0.1),
                "bottom": groups.depth.quantile(0.9),
            }
        )
        if "noise" in self.cells:
            table["noise"] = groups.noise.any()
        return table.join(groups[names].median()).reset_index()

    @property
    def grid(self) -> xr.Dataset:
        """`cells` by depth and distance, and by transect if there are several."""
        columns, sections = self.survey.columns, self.survey.sections
        grid = self.cells.set_index(["transect", "depth", "distance"]).astype(float).to_xarray()
        for axis in ("depth", "distance"):
            every = np.unique(np.concatenate([getattr(each.grid, axis) for each in sections]))
            grid = grid.reindex({axis: every})
        for each in self.features:
            grid[each.name].attrs |= {"units": each.units} if each.units else {}
        grid.depth.attrs = {"units": columns.depth.units or "m", "positive": "down"}
        grid.distance.attrs = {"units": self.survey.distance_units or "as given"}
        return grid if len(sections) > 1 else grid.squeeze("transect", drop=True)

    def plankton(
        self, taxa: str | Iterable[str], volume: float | str | None = None
    ) -> aggregation.Plankton:
        """From columns of densities. Lloyd's indices need `volume`: a number or a column."""
        for name in (*listed(taxa), volume):
            if plain_name(name) in self.survey.mixed_units:
                raise InputError(f"The files give {name} in different units. Give it in one.")
        columns, volumes = Columns(self.survey.table, None, set()), None
        if isinstance(volume, str):
            volumes = columns.take(Variable(volume, nonnegative=True))[1].to_numpy()
        elif volume is not None:
            volumes = np.full(len(self.labels), float(volume))
        if volumes is not None and not (np.isfinite(volumes) & (volumes > 0)).any():
            raise InputError("The sampled volume must be above zero.")
        usable = self.labels.habitat.notna() & (True if volumes is None else volumes > 0)
        keys = self.labels[["transect"] * self.separate + ["habitat"]]
        rows, classes, units = [], {}, {}
        for name in listed(taxa):
            variable, array = columns.take(Variable(name, nonnegative=True))
            units[name], densities = variable.units, pd.Series(array.values)[usable].dropna()
            for key, own in densities.groupby([keys[each] for each in keys]):
                sizes = None if volumes is None else volumes[own.index]
                found = aggregation.indices(own.to_numpy(), sizes)
                rows.append({"taxon": name, **dict(zip(keys, key, strict=True)), **found})
            classes[name] = aggregation.abundance(densities, keys)
            if volumes is not None:
                counts = densities * volumes[densities.index]
                if ((counts - counts.round().clip(1)).abs()[counts > 0] > 0.1).mean() > 0.4:
                    columns.notes.append(
                        f"{name} times the volume is not whole counts, which Lloyd's indices need. "
                        "Check that the density is per unit of that volume."
                    )
        if not rows:
            raise InputError("No sample has both a habitat and a density of a taxon.")
        if volumes is None:
            columns.notes.append("Lloyd's indices need counts. Give the sampled --volume for them.")
        shares = pd.concat(classes, names=["taxon"]).reset_index(0).reset_index(drop=True)
        return aggregation.Plankton(pd.DataFrame(rows), shares, units, columns.notes)


def _marked_by(marks: pd.Series) -> str:
    strong = marks[marks.abs() > _MARKING].sort_values(key=abs, ascending=False)
    return (
        ", ".join(_in_words(str(name), mark > 0) for name, mark in strong.items())
        or "middling in all"
    )


def _in_words(name: str, high: bool) -> str:
    sensor, direction = Feature.named(name)
    if direction:
        way = "with depth" if direction == "vertical" else "along the track"
        change = "rising more or falling less" if high else "falling more or rising less"
        return f"{sensor} {change} {way}"
    return f"{'high' if high else 'low'} {name}"
