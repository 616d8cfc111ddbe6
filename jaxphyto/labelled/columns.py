"""One variable at a time: from what a file holds to clean numbers."""

from collections.abc import Container, Hashable
from dataclasses import replace

import jax
import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.units import convert
from jaxphyto.core.variables import Light, Variable
from jaxphyto.growth import VISIBLE_FRACTION, mixed_layer_light
from jaxphyto.labelled.axes import is_axis
from jaxphyto.labelled.daylight import day_lengths, light_trends
from jaxphyto.labelled.lookup import find
from jaxphyto.labelled.names import units_of
from jaxphyto.labelled.values import (
    flagged,
    loaded,
    notes_on_unread_flags,
    numbers,
    without_flagged,
)

_SMALL_NEGATIVE = 0.1  # of a variable's 95th percentile


class Columns:
    """Takes variables from a dataset, and notes what it had to do to them."""

    def __init__(self, data: xr.Dataset, level: float | None = None, keep: Container = ()) -> None:
        self._data, self._level, self._keep = data, level, keep
        self.notes: list[str] = []
        self.chose_level = False

    def take(self, wanted: Variable) -> tuple[Variable, xr.DataArray]:
        """The values, in `wanted.units` if it has any, and the variable with its units known."""
        if wanted.derived and wanted.light:
            light = self.take(Variable.for_light(wanted.light))[1]
            return wanted, light_trends(self._data, light)
        array = day_lengths(self._data) if wanted.derived else find(self._data, wanted.name)
        level = wanted.level if self._level is None else self._level
        levels = self._levels(array, level)
        data = self._data.isel(levels, drop=True) if levels else self._data
        array = without_flagged(array.isel(levels, drop=True), data)
        for note in notes_on_unread_flags(array, data):
            self._note(note)
        if count := flagged(array):
            self._note(f"Values of {wanted.name} that are flagged as bad were left out: {count:,}.")
        if wanted.label:
            return wanted, _with_values(array, wanted.name)
        units, array = units_of(array), _with_values(numbers(array, wanted.name), wanted.name)
        if wanted.light:
            array = self._seen_light(array, wanted.light)
        if wanted.units and units:
            try:
                values = convert(array.values, units, wanted.units, light=bool(wanted.light))
            except InputError as error:
                raise InputError(f"{wanted.name}: {error} Supply it in {wanted.units}.") from None
            if not np.allclose(values, array.values, rtol=1e-9, atol=0, equal_nan=True):
                self._note(f"{wanted.name} was converted from {units} to {wanted.units}.")
            array = array.copy(data=values)
        elif wanted.units:
            self._note(f"{wanted.name} states no units, and was taken to be in {wanted.units}.")
        elif units and wanted.percentiles and not wanted.derived:
            self._note(
                f"{wanted.name} is in {units}, but the model's stated no units to convert to."
            )
        if wanted.derived and (array.max() > 24.01 or (array.max() <= 1 and not units)):
            raise InputError(f"{wanted.name} does not look like hours. Give it in hours.")
        if wanted.nonnegative:
            array = self._without_negatives(array, wanted)
        return replace(wanted, units=wanted.units or units, level=level), array

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _levels(self, array: xr.DataArray, level: float | None) -> dict[Hashable, int]:
        """The top of a depth axis, or the level nearest to the one asked for."""
        levels = {}
        for dim in array.dims:
            if array.sizes[dim] > 1 and dim not in self._keep and is_axis(array[dim], "depth"):
                depths = np.abs(array[dim].values)
                if level and (dim not in array.coords or abs(level) > 1.1 * depths.max()):
                    raise InputError(f"The axis {dim} has no depths that reach {level:g}.")
                index = int(np.abs(depths - abs(level or 0)).argmin())
                depth = f"{array[dim].values[index]:g} {units_of(array[dim])}".strip()
                self._note(f"Only the level at {dim} = {depth} was used.")
                levels[dim], self.chose_level = index, True
        return levels

    def _without_negatives(self, array: xr.DataArray, wanted: Variable) -> xr.DataArray:
        """Small negative amounts are noise around zero. Larger ones are a mistake."""
        if not (count := int((array.values < 0).sum())):
            return array
        lowest = np.nanmin(array.values)
        high = max(0, np.nanpercentile(array.values, 95), *wanted.percentiles[95:96])
        if lowest < -_SMALL_NEGATIVE * high:
            row = f" in row {np.nanargmin(array.values) + 1} of the data" * (array.ndim == 1)
            raise InputError(
                f"{wanted.name} goes down to {lowest:.4g}{row}, too far below zero to be noise "
                f"(the limit is {-_SMALL_NEGATIVE * high:.4g}). Leave bad values empty, "
                "and give it as a positive amount, not as a height, anomaly or logarithm."
            )
        self._note(f"Small negative values of {wanted.name} were set to zero: {count:,}.")
        return array.clip(min=0)

    def _seen_light(self, array: xr.DataArray, light: Light) -> xr.DataArray:
        if light.shortwave:
            array = VISIBLE_FRACTION * array
        if light.mixed_layer_depth:
            _, depth = self.take(Variable(light.mixed_layer_depth, "m", nonnegative=True))
            array, depth = on_one_grid({light.name: array, light.mixed_layer_depth: depth})
            with jax.enable_x64(True):
                mean = jax.jit(mixed_layer_light)(array.values, depth.values, light.attenuation)
            array = array.copy(data=np.asarray(mean))
        return array


def on_one_grid(arrays: dict[str, xr.DataArray]) -> list[xr.DataArray]:
    """Repeat variables along the axes that they lack, such as an annual mean along months."""
    name, widest = max(arrays.items(), key=lambda item: (item[1].size, item[1].ndim))
    spread = []
    for other, array in arrays.items():
        extra = [dim for dim in array.dims if dim not in widest.dims]
        if any(array.sizes[dim] > 1 for dim in extra):
            raise InputError(
                f"{other} {dict(array.sizes)} and {name} {dict(widest.sizes)} lie on grids that "
                "do not line up. Put them on the same coordinates first."
            )
        values = array.variable.squeeze(extra).set_dims(dict(widest.sizes))
        spread.append(xr.DataArray(values, widest.coords))
    return spread


def _with_values(array: xr.DataArray, name: str) -> xr.DataArray:
    if pd.isna(loaded(array)).all():
        why = "flagged as bad or missing" if flagged(array) else "missing"
        raise InputError(f"{name} has no values: all are {why}. Choose another variable.")
    return array
