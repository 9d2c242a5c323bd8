"""The arguments that several of the Python functions take."""

import os
from collections.abc import Sequence
from typing import TypedDict

from fairspec.data.options import ReadOptions
from fairspec.language.loading import load
from fairspec.model.spec import Spec

SpecOrPath = Spec | str | os.PathLike[str]


class ReadKeywords(TypedDict, total=False):
    """How to read a text file or a workbook. `fairspec.evaluate` says what each means."""

    skip: int
    columns: Sequence[str] | None
    encoding: str
    sheet: str | None
    separator: str | None
    decimal: str | None


def loaded(spec: SpecOrPath) -> Spec:
    return spec if isinstance(spec, Spec) else load(spec)


def read_options(function: str, keywords: ReadKeywords) -> ReadOptions:
    for name in keywords:
        if name not in ReadKeywords.__annotations__:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")
    columns = keywords.get("columns")
    return ReadOptions(**{**keywords, "columns": tuple(columns) if columns else None})  # type: ignore[arg-type]
