"""One variable at a time: from what a file holds to clean numbers."""

from collections.abc import Container, Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.core.notes import Counted
from jaxphyto.core.units import convert
from jaxphyto.core.variables import Light, Variable
from jaxphyto.labelled.axes import is_axis
from jaxphyto.labelled.daylight import GIVEN_TREND, day_lengths, light_trends
from jaxphyto.labelled.lookup import find
from jaxphyto.labelled.names import units_of
from jaxphyto.labelled.values import (
    flagged,
    loaded,
    notes_on_unread_flags,
    numbers,
    without_flagged,
)

_FLAGGED = "Values of {name} that are flagged as bad were left out: {count}."
_ZEROED = "Small negative values of {name} were set to zero: {count}."
Extremes = dict[str, tuple[float, float]]  # of amounts: the least value and the 95th percentile
_SMALL_NEGATIVE = 0.1  # of a variable's 95th percentile


class Columns:
    """Takes variables from a dataset, and notes what it had to do to them.

    Args:
        keep: Axes of depth that stay whole.
        partial: Whether `data` is one block of a grid. It may then lack all values, and is no
            guide to how far below zero an amount may go: `extremes` has those left to judge.
    """

    def __init__(
        self,
        data: xr.Dataset,
        level: float | None = None,
        keep: Container = (),
        partial: bool = False,
    ) -> None:
        self._data, self._level, self._keep, self._partial = data, level, keep, partial
        self.notes: list[str] = []
        self.extremes: Extremes = {}
        self.chose_level = False

    def unread(self, wanted: Variable) -> tuple[xr.DataArray, xr.Dataset]:
        """A variable at its level, still lazy, and the dataset at that level."""
        array = day_lengths(self._data) if wanted.derived else find(self._data, wanted.name)
        levels = self._levels(array, self._level_of(wanted))
        return array.isel(levels, drop=True), self._data.isel(
            levels, drop=True
        ) if levels else self._data

    def take(self, wanted: Variable) -> tuple[Variable, xr.DataArray]:
        """The values, in `wanted.units` if it has any, and the variable with its units known."""
        if wanted.derived and wanted.light:
            if GIVEN_TREND in self._data:
                return wanted, self._data[GIVEN_TREND]
            light = replace(Variable.for_light(wanted.light), level=wanted.level)
            aside = Columns(self._data, self._level, self._keep, partial=True)  # noted once already
            return wanted, light_trends(self._data, aside.take(light)[1])
        array, data = self.unread(wanted)
        array = without_flagged(array, data)
        for note in notes_on_unread_flags(array, data):
            self._note(note)
        self._note(Counted(_FLAGGED, flagged(array), name=wanted.name))
        units, array = units_of(array), array if wanted.label else numbers(array, wanted.name)
        if not self._partial and pd.isna(loaded(array)).all():
            why = "flagged as bad or missing" if flagged(array) else "missing"
            raise InputError(
                f"{wanted.name} has no values: all are {why}. Choose another variable."
            )
        if wanted.label:
            return wanted, array
        if wanted.light:
            array = self._seen_light(array, wanted.light)
        array = self._converted(array, units, wanted)
        if wanted.derived and (
            array.max() > 24.01 or (array.max() <= 1 and not (units or self._partial))
        ):
            raise InputError(f"{wanted.name} does not look like hours. Give it in hours.")
        if wanted.nonnegative:
            array = self._without_negatives(array, wanted)
        return replace(wanted, units=wanted.units or units, level=self._level_of(wanted)), array

    def _level_of(self, wanted: Variable) -> float | None:
        return wanted.level if self._level is None else self._level

    def _converted(self, array: xr.DataArray, units: str, wanted: Variable) -> xr.DataArray:
        if wanted.units and units and units != wanted.units:
            try:
                values = convert(array.values, units, wanted.units, light=bool(wanted.light))
            except InputError as error:
                raise InputError(f"{wanted.name}: {error} Supply it in {wanted.units}.") from None
            if not np.allclose(values, array.values, rtol=1e-9, atol=0, equal_nan=True):
                self._note(f"{wanted.name} was converted from {units} to {wanted.units}.")
            return array.copy(deep=False, data=values)
        if wanted.units and not units:
            self._note(f"{wanted.name} states no units, and was taken to be in {wanted.units}.")
        elif units and not wanted.units and wanted.percentiles and not wanted.derived:
            self._note(
                f"{wanted.name} is in {units}, but the model was fitted without units for it."
            )
        return array

    def _note(self, note: str) -> None:
        if note and note not in self.notes:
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
                depth = f"{array[dim].values[index]:g} {units_of(array[dim])}".removesuffix(
                    str(dim)
                ).strip()
                self._note(f"Only the level at {dim} = {depth} was used.")
                levels[dim], self.chose_level = index, True
        return levels

    def _without_negatives(self, array: xr.DataArray, wanted: Variable) -> xr.DataArray:
        """Small negative amounts are noise around zero. Larger ones are a mistake."""
        values, known = array.values, wanted.percentiles[95:96]
        count = int((values < 0).sum())
        if self._partial and len(present := values[~np.isnan(values)]):
            high = np.percentile(present[:: 1 + len(present) // 10_000], 95)
            self.extremes[wanted.name] = present.min(), max(0, high, *known)
        elif count:
            high = max(0, np.nanpercentile(values, 95), *known)
            row = f" in row {np.nanargmin(values) + 1} of the data" * (array.ndim == 1)
            require_small_negatives(wanted.name, np.nanmin(values), high, row)
        self._note(Counted(_ZEROED, count, name=wanted.name))
        return array.clip(min=0) if count else array

    def _seen_light(self, array: xr.DataArray, light: Light) -> xr.DataArray:
        if not (light.shortwave or light.mixed_layer_depth):
            return array
        from jaxphyto.fitting.chunking import elementwise
        from jaxphyto.growth.light import VISIBLE_FRACTION, mixed_layer_light

        if light.shortwave:
            array = VISIBLE_FRACTION * array
        if name := light.mixed_layer_depth:
            _, depth = self.take(Variable(name, "m", nonnegative=True))
            array, depth = on_one_grid({light.name: array, name: depth})
            mean = elementwise(mixed_layer_light, array.values, depth.values, light.attenuation)
            array = array.copy(deep=False, data=mean)
        return array


def require_small_negatives(name: str, lowest: float, high: float, where: str = "") -> None:
    """`high` is the variable's 95th percentile."""
    if lowest < (limit := -_SMALL_NEGATIVE * high):
        raise InputError(
            f"{name} goes down to {lowest:.4g}{where}, too far below zero to be noise "
            f"(the limit is {limit:.4g}). Leave bad values empty, "
            "and give it as a positive amount, not as a height, anomaly or logarithm."
        )


def widest_of(arrays: dict[str, xr.DataArray]) -> xr.DataArray:
    """The one whose axes all the others fit on. Nothing is read."""
    name, widest = max(arrays.items(), key=lambda item: (item[1].size, item[1].ndim))
    for other, array in arrays.items():
        if any(size > 1 and dim not in widest.dims for dim, size in array.sizes.items()):
            raise InputError(
                f"{other} {dict(array.sizes)} and {name} {dict(widest.sizes)} lie on grids that "
                "do not line up. Put them on the same coordinates first."
            )
    return widest


def on_one_grid(arrays: dict[str, xr.DataArray]) -> list[xr.DataArray]:
    """Repeat variables along the axes that they lack, such as an annual mean along months."""
    widest, spread = widest_of(arrays), []
    for array in arrays.values():
        extra = [dim for dim in array.dims if dim not in widest.dims]
        values = array.variable.squeeze(extra).set_dims(dict(widest.sizes))
        spread.append(widest.copy(deep=False, data=values.data).drop_attrs(deep=False))
    return spread
