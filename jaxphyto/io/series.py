"""A variable that runs through several files, read only where it is needed."""

from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np
import xarray as xr
from xarray.backends import BackendArray
from xarray.core import indexing


def lazily_joined(parts: Sequence[xr.Variable], dim: Hashable) -> xr.Variable:
    first = parts[0]
    series = _Series([part.transpose(*first.dims) for part in parts], first.dims.index(dim))
    lazy: Any = indexing.LazilyIndexedArray(series)
    writable = indexing.MemoryCachedArray(indexing.CopyOnWriteArray(lazy))  # as xarray opens a file
    return xr.Variable(first.dims, writable, first.attrs, first.encoding)


class _Series(BackendArray):
    def __init__(self, parts: list[xr.Variable], axis: int) -> None:
        self._parts, self._axis = parts, axis
        self._starts = np.cumsum([0, *(part.shape[axis] for part in parts)])
        self.shape = (*parts[0].shape[:axis], int(self._starts[-1]), *parts[0].shape[axis + 1 :])
        self.dtype = np.result_type(*(part.dtype for part in parts))

    def __getitem__(self, key: indexing.ExplicitIndexer) -> np.ndarray:
        support = indexing.IndexingSupport.OUTER  # which asks for indices in rising order
        return indexing.explicit_indexing_adapter(key, self.shape, support, self._read)

    def _read(self, key: tuple) -> np.ndarray:
        wanted = np.arange(self.shape[self._axis])[key[self._axis]]
        owners, pieces = np.searchsorted(self._starts, wanted, "right") - 1, []
        for owner in np.unique(owners) if wanted.size else [0]:
            own = (wanted[owners == owner] if wanted.ndim else wanted) - self._starts[owner]
            pieces.append(self._parts[owner][(*key[: self._axis], own, *key[self._axis + 1 :])])
        dim = self._parts[0].dims[self._axis]
        return np.asarray(xr.Variable.concat(pieces, dim) if wanted.ndim else pieces[0], self.dtype)
