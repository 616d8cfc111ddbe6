"""The one reader: any supported files in, labelled data with units out."""

import csv
import re
import zlib
from collections import Counter
from os import PathLike
from pathlib import Path

import pandas as pd
import xarray as xr

from jaxphyto.core.errors import InputError, require_choice
from jaxphyto.core.limits import SMALLER, require_within
from jaxphyto.io import instruments
from jaxphyto.io.combining import combine_grids
from jaxphyto.io.grids import read_netcdf, read_zarr
from jaxphyto.io.tables import read_parquet
from jaxphyto.io.text import read_delimited, read_text
from jaxphyto.io.workbooks import read_workbook
from jaxphyto.labelled.layout import DATE_ORDERS, DECIMAL_MARKS
from jaxphyto.labelled.names import folded
from jaxphyto.labelled.tables import as_dataset

_NETCDF = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
_WORKBOOK = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read(
    *paths: str | PathLike[str],
    date_order: str | None = None,
    decimal: str | None = None,
    sheet: str | None = None,
) -> xr.Dataset:
    """Read tables or grids. A table comes back along the one dimension "row".

    Several tables must have the same columns, and follow one another. Several grids may hold
    other variables, other times, or both.

    Args:
        date_order: "dmy", "mdy" or "ymd", for dates such as 03/04/20.
        decimal: "point" or "comma", for numbers such as 1,234.
        sheet: Of a workbook that has tables on several.
    """
    require_choice("date_order", date_order or "dmy", DATE_ORDERS)
    require_choice("decimal", decimal or "point", DECIMAL_MARKS)
    if not (files := list(map(Path, paths))):
        raise InputError("Give at least one file.")
    require_distinct(files)
    formats, contents = zip(*(_read_one(path, decimal, sheet) for path in files), strict=True)
    tables = [each for each in contents if isinstance(each, pd.DataFrame)]
    if tables and len(tables) < len(files):
        raise InputError("Tables and grids cannot be read together. Give one kind.")
    if tables:
        data = as_dataset(_one_table(files, tables))
        for column in data.variables.values() if date_order else ():
            column.attrs["date_order"] = date_order
    else:
        data = combine_grids(
            [(path.stem, each) for path, each in zip(files, contents, strict=True)]
        )
    data.encoding["format"] = " and ".join(dict.fromkeys(formats))
    return data


def require_distinct(files: list[Path]) -> None:
    if len({path.resolve() for path in files}) < len(files):
        raise InputError("The same file is given twice, which would count its rows twice.")


def _read_one(
    path: Path, decimal: str | None, sheet: str | None
) -> tuple[str, pd.DataFrame | xr.Dataset]:
    """The name of a file's format, and what it holds."""
    try:
        if path.is_dir():
            return "Zarr", read_zarr(path)
        with path.open("rb") as file:
            signature = file.read(4)
        if signature in _NETCDF:
            return "netCDF", read_netcdf(path)
        require_within("bytes in a table", path.stat().st_size, SMALLER)
        if signature in _WORKBOOK:
            return "workbook", read_workbook(path, sheet, decimal)
        if signature == b"PAR1":
            return "Parquet", read_parquet(path, decimal)
        text = read_text(path, zipped=signature.startswith(b"\x1f\x8b"))
        for name, beginning, reader in instruments.FORMATS:
            if re.match(beginning, text):
                return name, reader(text)
        return "delimited text", read_delimited(text, decimal)
    except FileNotFoundError as error:
        hint = "" if path.suffix else " If that is a variable, repeat its option before it."
        raise InputError(f"Cannot read {path}: {error.strerror}.{hint}") from error
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error
    except (OSError, ValueError, RuntimeError, EOFError, csv.Error, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error).strip()
        raise InputError(
            f"Cannot read {path}: {cause.rstrip('.')}. Check that it is whole, and can be opened."
        ) from error


def _one_table(files: list[Path], tables: list[pd.DataFrame]) -> pd.DataFrame:
    first, flagged = tables[0], Counter[str]()
    spellings = {folded(name): name for name in first}
    for path, table in zip(files[1:], tables[1:], strict=True):
        names = {
            name: name if name in first else spellings.get(folded(name), name) for name in table
        }
        table.columns = list(names.values())
        for key in ("units", "flagged"):
            table.attrs[key] = {names.get(name): own for name, own in table.attrs[key].items()}
        if sorted(table) != sorted(first) or table.attrs["units"] != first.attrs["units"]:
            raise InputError(
                f"{path.name} and {files[0].name} differ in their columns or units, so their rows "
                "cannot follow one another. Join them into one table first."
            )
    for table in tables:
        flagged.update(table.attrs["flagged"])
    joined = pd.concat(tables, ignore_index=True)
    for name in first:  # so that site 1 is the same in a file that also has site 2A
        if len({table[name].dtype.kind == "O" for table in tables}) > 1:
            joined[name] = joined[name].map(lambda c: str(c).removesuffix(".0"), na_action="ignore")
    joined.attrs = first.attrs | {"flagged": flagged}
    return joined
