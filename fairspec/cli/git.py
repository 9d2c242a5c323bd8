"""Runs git."""

import os
import subprocess
from pathlib import Path

from fairspec.diagnostics import FairspecError, diagnose

SPECS = ":(top,icase)*.fair"
"""A pathspec for every spec in the repository."""


def git(*arguments: str, failure: str, help: str = "", folder: Path | None = None) -> bytes:
    """Its output. If it fails, raises `FairspecError` with `failure` as the message."""
    try:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        said = os.fsdecode(getattr(error, "stderr", b"")).partition("\n")[0] or "git could not be run"
        raise FairspecError(diagnose("unreadable", failure, why=said, help=help)) from None
