"""The data files of statistics packages: SPSS, Stata, SAS and R."""

import io
import warnings
from typing import Any

import numpy as np
import polars as pl

from samplebook.analyses.errors import InputError
from samplebook.reading import limits
from samplebook.reading.grid import Sheet
from samplebook.reading.options import Options
from samplebook.reading.records import typed_sheet
from samplebook.reading.table import chosen

# How each kind of file starts, with its name and pyreadstat's function for it.
READSTAT_FORMATS = {
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00": ("a Stata file", "read_dta"),
    rb"\$FL[23]": ("an SPSS file", "read_sav"),
    rb"\x00{12}\xc2\xea\x81\x60": ("a SAS file", "read_sas7bdat"),
    rb"HEADER RECORD\*": ("a SAS transport file", "read_xport"),
}
R_SIGNATURE = rb"RD[ABX][23]\r?\n|X\n\0\0|B\n[\x02\x03]\0|A\r?\n[23]\r?\n\d{6}\r?\n\d{6}\r?\n"


def read_with_readstat(data: bytes, form: str, function: str) -> Sheet:
    """Declared missing values are missing, and a column of labelled codes holds their labels."""
    import pyreadstat

    read = getattr(pyreadstat, function)
    try:
        _, about = read(io.BytesIO(data), metadataonly=True, output_format="polars")
        limits.check_shape(about.number_rows or 0, about.number_columns)
        frame, about = read(io.BytesIO(data), output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError):
        raise InputError(f"The file is {form}, but is damaged. Save it again, or as CSV.") from None
    columns = []
    for cells in frame:
        labels = about.variable_value_labels.get(cells.name, {})
        # Where only some values have labels, as the ends of a scale do, the numbers are the data.
        present = cells.drop_nulls().unique().to_list() if labels else []
        if present and all(value in labels for value in present):
            cells = cells.replace_strict(present, [labels[v] for v in present], default=None)
        if about.readstat_variable_types[cells.name] == "float" and cells.dtype.is_float():
            cells = cells.cast(pl.Float32)
        columns.append(cells)
    return typed_sheet(pl.LazyFrame(columns), form)


def read_r(data: bytes, options: Options) -> Sheet:
    """The data frame or vector in an .rds file, or the one that `sheet` names in an .RData file."""
    try:
        import rdata
    except ImportError:
        raise InputError(
            "The file is an R data file, which needs samplebook's extra named r. Install it with "
            "pip install '.[r]' in samplebook's folder, or save the table with write.csv."
        ) from None
    import pandas as pd

    workspace = data.startswith(b"RD")
    try:
        with warnings.catch_warnings(action="ignore"):  # It warns of each class that it lacks.
            parsed = rdata.parser.parse_data(data, extension=".rda" if workspace else ".rds")
            classes: Any = {**rdata.conversion.DEFAULT_CLASS_MAP, "Date": _dates, "POSIXct": _times}
            found = rdata.conversion.convert(parsed, classes, default_encoding="utf-8")
    except Exception:  # The parser has no error type of its own.
        raise InputError("The R data file cannot be read. Save the table with write.csv.") from None
    objects = found if workspace else {"value": found}
    tables = {str(name): each for name, each in objects.items() if isinstance(each, pd.DataFrame)}
    tables = tables or {
        str(name): pd.DataFrame({str(name): each})
        for name, each in objects.items()
        if isinstance(each, np.ndarray | pd.Series) and each.ndim == 1
    }
    if not tables:
        raise InputError("The R data file holds no data frame. Save one, or use write.csv.")
    if len(tables) > 1 and options.sheet is None:
        raise InputError(f"The file has several tables. Choose with --sheet: {', '.join(tables)}.")
    table = tables[chosen("table", options.sheet or 1, tables)]
    columns = [_series(str(name), cells) for name, cells in table.items()]
    return typed_sheet(pl.LazyFrame(columns), "an R data file")


def _series(name: str, cells: Any) -> pl.Series:
    if cells.dtype.kind in "fiu":
        return pl.Series(name, cells.to_numpy("float64", na_value=float("nan")), nan_to_null=True)
    texts = [None if absent else str(c) for c, absent in zip(cells, cells.isna(), strict=True)]
    return pl.Series(name, texts, dtype=pl.String)


def _dates(days: Any, attributes: Any) -> Any:
    """R counts days from 1970."""
    return np.ma.filled(days.astype(float), np.nan).astype("datetime64[D]").astype(object)


def _times(seconds: Any, attributes: Any) -> Any:
    return np.ma.filled(seconds.astype(float), np.nan).astype("datetime64[s]")
