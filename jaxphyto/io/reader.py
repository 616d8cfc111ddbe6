"""The one reader: any supported files in, labelled data with units out."""

import csv
import zlib
from os import PathLike
from pathlib import Path

import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError
from jaxphyto.io.grids import combine_grids, read_grid
from jaxphyto.io.tables import read_table
from jaxphyto.labelled.samples import as_dataset

_NETCDF_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")


def read(*paths: str | PathLike[str]) -> xr.Dataset:
    """Read delimited text or netCDF. A table comes back along the one dimension "row".

    Several tables must have the same columns, and follow one another. Several netCDF files may
    hold other variables, other times, or both.
    """
    files = list(map(Path, paths))
    if not files:
        raise InputError("Give at least one file.")
    contents = [_read_one(path) for path in files]
    require_distinct(files)
    tables = [each for each in contents if isinstance(each, pd.DataFrame)]
    if not tables:
        return combine_grids(
            [(path.stem, each) for path, each in zip(files, contents, strict=True)]
        )
    if len(tables) < len(files):
        raise InputError("Tables and netCDF files cannot be read together. Give one kind.")
    for path, table in zip(files, tables, strict=True):
        if set(table) != set(tables[0]) or table.attrs != tables[0].attrs:
            raise InputError(
                f"{path.name} and {files[0].name} differ in their columns or units, so their rows "
                "cannot follow one another. Join them into one table first."
            )
    return as_dataset(pd.concat(tables, ignore_index=True))


def require_distinct(files: list[Path]) -> None:
    if len({path.resolve() for path in files}) < len(files):
        raise InputError("The same file is given twice, which would count its rows twice.")


def _read_one(path: Path) -> pd.DataFrame | xr.Dataset:
    try:
        with path.open("rb") as file:
            signature = file.read(4)
        return read_grid(path) if signature in _NETCDF_SIGNATURES else read_table(path)
    except InputError:
        raise
    except FileNotFoundError as error:
        hint = "" if path.suffix else " If that is a variable, repeat its option before it."
        raise InputError(f"Cannot read {path}: {error.strerror}.{hint}") from error
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (ValueError, EOFError, csv.Error, zlib.error) as error:
        raise InputError(
            f"Cannot read {path.name} as delimited text or netCDF: {str(error).strip()}"
        ) from error
