"""Stata, SPSS and SAS files. A value that has a label is read as its label, which is what those programs show."""

import struct
import warnings
from pathlib import Path

import pandas as pd

from fairspec.data.options import ReadOptions
from fairspec.data.relation import unreadable

_READERS = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_statistics_file(file: Path, path: str, suffix: str, options: ReadOptions) -> pd.DataFrame:
    if suffix == ".dta":
        return _stata(file, path)
    try:
        import pyreadstat
    except ImportError:
        advice = "install the `stats` extra, or run `pip install pyreadstat`"
        raise unreadable(path, f"reading a `{suffix}` file needs pyreadstat", advice) from None
    # The file names its own encoding, though old ones may name it wrongly.
    encoding = {} if options.encoding == "utf-8" or suffix == ".por" else {"encoding": options.encoding}
    try:
        frame, details = getattr(pyreadstat, _READERS[suffix])(str(file), **encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise unreadable(path, f"the file is not a `{suffix}` file, or is damaged", why=str(error)) from None
    labelled: pd.DataFrame = pyreadstat.set_value_labels(frame, details, formats_as_category=False)
    return labelled


def _stata(file: Path, path: str) -> pd.DataFrame:
    try:
        with warnings.catch_warnings(action="ignore"):
            return pd.read_stata(file, compression=None)
    except (ValueError, struct.error, StopIteration, LookupError) as error:
        cause = " ".join(str(error).split())[:300]
        raise unreadable(path, "the file is not a Stata file, or is damaged", why=cause) from None
