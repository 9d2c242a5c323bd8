"""A monitor's file. It holds aggregates and coefficients, and never the model or anyone's row."""

import json
import os
import secrets
from pathlib import Path
from typing import Annotated, Final, Literal

from pydantic import Field, FiniteFloat

from fairspec.diagnostics import DataError, Record, diagnose
from fairspec.evaluator.individuals.sensitivity.gauge import Gauge

FORMAT: Final = "fairspec-monitor"
VERSION: Final = 1


class Saved(Record):
    format: Literal["fairspec-monitor"]
    version: Literal[1]
    threshold: Annotated[FiniteFloat, Field(ge=0)]
    given_gradient: bool
    """Whether the threshold was set with the user's gradient function, whose slopes are not those of wide steps."""
    gauge: Gauge


def write(path: Path, threshold: float, given_gradient: bool, gauge: Gauge) -> None:
    """A reader sees the old file or the new one, and never half of either."""
    saved = Saved(format=FORMAT, version=VERSION, threshold=threshold, given_gradient=given_gradient, gauge=gauge)
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{secrets.token_hex(4)}")
    try:
        with draft.open("x", encoding="utf-8") as file:
            file.write(saved.model_dump_json(indent=1) + "\n")
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as failure:
        draft.unlink(missing_ok=True)
        raise refusal("cannot write the monitor", path, why=failure.strerror or "") from failure


def read(path: Path) -> Saved:
    try:
        content = json.loads(path.read_bytes())
        if not isinstance(content, dict) or content.get("format") != FORMAT:
            raise refusal("this file is not a saved monitor", path)
        if isinstance(version := content.get("version"), int) and version > VERSION:
            message = f"this monitor has format version {version}, and this fairspec reads up to {VERSION}"
            raise refusal(message, path, help="upgrade fairspec")
        return Saved.model_validate(content)
    except OSError as failure:
        raise refusal("cannot read the monitor", path, why=failure.strerror or "") from failure
    except (ValueError, RecursionError) as failure:
        raise refusal("this monitor's file is damaged", path, help="restore it, or fit and save it again") from failure


def refusal(message: str, path: Path | None = None, *, why: str = "", help: str = "") -> DataError:
    return DataError(diagnose("monitor", message, why=why, help=help, path=None if path is None else str(path)))
