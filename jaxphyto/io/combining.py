"""Several grids as one."""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np
import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.io.series import lazily_joined
from jaxphyto.labelled import chunks
from jaxphyto.labelled.axes import find_time, horizontal_axis, is_axis
from jaxphyto.labelled.names import units_of
from jaxphyto.labelled.values import flagged, valid_range


def combine_grids(files: list[tuple[str, xr.Dataset]]) -> xr.Dataset:
    """One dataset from named files that hold other times, other variables, or both.

    Nothing is interpolated or cut. An axis that differs between files is kept under its own
    name, so that using variables from both is an error, and using either alone is not.
    """
    series = defaultdict(list)
    for name, data in files:
        series[frozenset(data.data_vars)].append((name, data))
    parts = [_join_series(members) for members in series.values()]
    first_name, combined = parts[0]
    homes = dict.fromkeys(combined.data_vars, first_name)
    for name, data in parts[1:]:
        data = _on_shared_axes(data, combined, name)
        for variable in [each for each in data.data_vars if each in homes]:
            if variable in combined and data[variable].variable.equals(combined[variable].variable):
                data = data.drop_vars([variable])
                continue
            data = data.rename_vars({variable: f"{name}:{variable}"})
            if variable in combined:
                combined = combined.rename_vars({variable: f"{homes[variable]}:{variable}"})
        homes |= dict.fromkeys(data.data_vars, name)
        combined = xr.merge([combined, data], compat="override", join="exact")
    return combined


def _join_series(members: list[tuple[str, xr.Dataset]]) -> tuple[str, xr.Dataset]:
    """Files of the same variables, end to end along the axis on which they differ."""
    names, parts = zip(*members, strict=True)
    if len(parts) == 1:
        return members[0]
    _require_same_units(names, parts)
    parts = _timed(parts)
    first = parts[0]
    along = [
        d for d in first.indexes if not all(d in p.dims and _same(first[d], p[d]) for p in parts)
    ]
    if len(along) == 1 and all(along[0] in part.indexes for part in parts):
        _require_no_overlap(names, [part.indexes[along[0]] for part in parts], along[0])
    runs = (n for n, each in first.items() if len(along) == 1 and along[0] in each.dims)
    large = [n for n in runs if sum(part[n].size for part in parts) > chunks.BLOCK_CELLS]
    try:
        joined = xr.combine_by_coords(
            [part.drop_vars(large) for part in parts],
            data_vars="minimal",
            coords="minimal",
            compat="equals",
            join="exact",
            combine_attrs="override",
        )
    except ValueError as error:
        raise InputError(
            f"{', '.join(names)} hold the same variables, but are not successive parts of one "
            "grid along one axis, such as time. Give one of them, or join them first."
        ) from error
    if large:
        ordered = sorted(
            parts, key=lambda p: joined.indexes[along[0]].get_indexer_for(p[along[0]].values[:1])[0]
        )
        for name in large:
            if len({frozenset((dict(p[name].sizes) | {along[0]: 0}).items()) for p in parts}) > 1:
                raise InputError(f"{', '.join(names)} hold {name} on grids of different shapes.")
            joined[name] = lazily_joined([part[name].variable for part in ordered], along[0])
    for name in first.data_vars:
        _pool_quality(joined[name].attrs, [part[name] for part in parts])
    return names[0], joined  # type: ignore[return-value]


def _require_same_units(names: tuple[str, ...], parts: tuple[xr.Dataset, ...]) -> None:
    for variable in parts[0].data_vars:
        if len(units := {units_of(part[variable]) for part in parts}) > 1:
            raise InputError(
                f"{', '.join(names)} hold {variable} in different units "
                f"({', '.join(sorted(units))}). Convert them to the same units first."
            )


def _require_no_overlap(names: tuple[str, ...], indexes: list[pd.Index], dim: Hashable) -> None:
    steps = indexes[0].append(indexes[1:])
    if all(index.is_unique for index in indexes) and not steps.is_unique:
        raise InputError(
            f"{dim} = {steps[steps.duplicated()][0]} is in more than one of "
            f"{', '.join(names)}, and would count twice. Give files that do not overlap."
        )


def _pool_quality(attrs: dict, parts: list[xr.DataArray]) -> None:
    """Each file has its own packing, and so its own valid range, and its own count of flags."""
    ranges = [valid_range(part) for part in parts]
    for key in ("valid_range", "valid_min", "valid_max"):
        attrs.pop(key, None)
    if all(ranges):
        attrs["valid_range"] = np.array([np.min(ranges), np.max(ranges)])
    if count := sum(map(flagged, parts)):
        attrs["flagged"] = count


def _timed(parts: tuple[xr.Dataset, ...]) -> tuple[xr.Dataset, ...]:
    """NEMO's axis of time only counts, from zero in each file, and has the dates beside it."""
    times = [time for part in parts if (time := find_time(part)) is not None and time.ndim == 1]
    if len(times) < len(parts) or not all(_same(times[0][t.dims[0]], t[t.dims[0]]) for t in times):
        return parts
    pairs = zip(parts, times, strict=True)
    return tuple(part.assign_coords({time.dims[0]: time.values}) for part, time in pairs)


def _on_shared_axes(data: xr.Dataset, other: xr.Dataset, name: str) -> xr.Dataset:
    """Give `data` the axes of `other` where they are the same, and its own where they are not."""
    theirs = {horizontal_axis(other[dim]): dim for dim in other.indexes}
    for dim in list(data.indexes):
        axis = horizontal_axis(data[dim])
        if axis in theirs and axis and dim not in other.dims and theirs[axis] not in data.variables:
            data = data.rename({dim: theirs[axis]})

    differing: set[Hashable] = set()
    for dim in set(data.dims) & set(other.dims):
        if data.sizes[dim] != other.sizes[dim]:
            differing.add(dim)
        elif dim in data.indexes and dim in other.indexes:  # the same points in another order
            own, wanted = _comparable(data[dim]), _comparable(other[dim])
            order = own.argsort()[wanted.argsort().argsort()]
            if _same(data[dim][order], other[dim]):
                data = data.isel({dim: order}).assign_coords({dim: other[dim].variable})
    shared = [each for each in data.coords if each in other.coords and data[each].ndim]
    for each in shared:
        if not _same(data[each], other[each]):
            differing.update(data[each].dims)
    own_names = differing | {each for each in shared if differing & set(data[each].dims)}
    depths = [each for each in differing if each in data.coords and is_axis(data[each], "depth")]
    data = data.rename({each: f"{name}:{each}" for each in own_names})
    for each in depths:
        data[f"{name}:{each}"].attrs["axis"] = "Z"  # the new name no longer says so
    return data


def _comparable(array: xr.DataArray) -> np.ndarray:
    return array.values % 360 if horizontal_axis(array) == "longitude" else array.values


def _same(one: xr.DataArray, other: xr.DataArray) -> bool:
    epochs = {units for each in (one, other) if " since " in (units := units_of(each))}
    if one.shape != other.shape or len(epochs) > 1:
        return False
    if one.dtype.kind in "fiu" and other.dtype.kind in "fiu":  # as near as float32 allows
        return np.allclose(_comparable(one), _comparable(other), 1e-6, 1e-5, equal_nan=True)
    return np.array_equal(one.values.astype(str), other.values.astype(str))
