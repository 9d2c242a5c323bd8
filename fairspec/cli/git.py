"""What git knows of the specs: how they were at a revision, and which of them a change to others can break."""

import errno
import os
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fairspec.diagnostics import FairspecError, SpecError, diagnose
from fairspec.language.loading import imported_path, text_of
from fairspec.language.syntax.parsing import parse_document

_SPECS = ":(top,icase)*.fair"
"""A pathspec for every spec in the repository."""


def _git(*arguments: str, failure: str, help: str = "", folder: Path | None = None) -> bytes:
    """Its output. If it fails, raises `FairspecError` with `failure` as the message."""
    try:
        return subprocess.run(["git", *arguments], cwd=folder, capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        said = os.fsdecode(getattr(error, "stderr", b"")).partition("\n")[0] or "git could not be run"
        raise FairspecError(diagnose("unreadable", failure, why=said, help=help)) from None


def _entries(output: bytes) -> list[str]:
    """What a command lists with `-z`."""
    return [entry for entry in os.fsdecode(output).split("\0") if entry]


class Revision:
    """Files as they were at a revision of the repository that holds the working folder."""

    def __init__(self, name: str) -> None:
        top = _git("rev-parse", "--show-toplevel", failure="this is not a git repository")
        self._top = Path(os.fsdecode(top).rstrip("\n"))
        advice = "in CI, fetch it first: a shallow clone holds only one commit"
        wanted = ("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        self._commit = self._git(*wanted, failure=f"git has no revision `{name}`", help=advice).decode().strip()
        entries = (entry.split("\t", 1) for entry in _entries(self._git("ls-tree", "-r", "-z", self._commit)))
        self._files = {self._top / path: details.split() for details, path in entries}

    def specs_under(self, path: str) -> list[str]:
        place = Path(os.path.realpath(path))
        found = (file for file in self._files if file.suffix.lower() == ".fair" and file.is_relative_to(place))
        return [os.path.normpath(Path(path) / file.relative_to(place)) for file in found]

    def deleted_specs(self) -> list[str]:
        """Those anywhere in the repository that are gone since, whether or not that is committed or staged."""
        gone = self._names("diff", "--name-only", "--no-renames", "--diff-filter=D", "-z", self._commit)
        # `git rm --cached` leaves the file where it was.
        return sorted(set(gone) - set(self._present()))

    def added_specs(self) -> list[str]:
        return [path for path in self._present() if not self.has(path)]

    def name_of(self, path: str) -> str:
        """One spelling for each file: its path from the working folder."""
        return os.path.relpath(self._located(Path(path)))

    def has(self, path: str) -> bool:
        return self._located(Path(path)) in self._files

    def read(self, path: Path, links: int = 0) -> str:
        place = self._located(path)
        if place not in self._files or links > 8:
            if not place.is_relative_to(self._top):
                return place.read_text(encoding="utf-8")  # Outside the repository there is no other version.
            raise OSError(errno.ENOENT, "it is not in that revision")
        mode, _, blob = self._files[place]
        text = self._git("cat-file", "blob", blob).decode()
        return self.read(place.parent / text, links + 1) if mode == "120000" else text

    def _present(self) -> list[str]:
        listed = self._names("ls-files", "--cached", "--others", "--exclude-standard", "-z")
        return [path for path in dict.fromkeys(listed) if Path(path).is_file()]

    def _names(self, *arguments: str) -> list[str]:
        return [os.path.relpath(self._top / name) for name in _entries(self._git(*arguments, "--", _SPECS))]

    def _located(self, path: Path) -> Path:
        return Path(os.path.realpath(path.parent), path.name)

    def _git(self, *arguments: str, failure: str = "git failed", help: str = "") -> bytes:
        return _git(*arguments, failure=failure, help=help, folder=self._top)


def add_importers(paths: list[str]) -> list[str]:
    """`paths`, then each tracked spec that imports one of them or a spec being deleted, at any depth. None twice."""
    importers = defaultdict(list)
    for spec in _listed("ls-files", "-z", "--", _SPECS):
        for imported in _imports(spec):
            importers[os.path.realpath(imported)].append(spec)
    found = {os.path.realpath(path): path for path in paths}
    waiting = [*found, *_deleted()]
    while waiting:
        for spec in importers.pop(waiting.pop(), ()):
            found.setdefault(os.path.realpath(spec), spec)
            waiting.append(os.path.realpath(spec))
    return list(found.values())


def _imports(path: str) -> Iterator[str]:
    """A spec that cannot be read, or an import that leads nowhere, is for that spec's own check to report."""
    try:
        text = text_of(path)
    except SpecError:
        return
    for statement in parse_document(text, path).statements if "import" in text else ():
        if statement.kind == "import":
            with suppress(SpecError):
                yield imported_path(statement.last, path)


def _deleted() -> list[str]:
    """pre-commit never passes on a deleted file, nor the old name of a renamed one."""
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    change = ["--end-of-options", f"{start}...{end}"] if start and end else ["--cached"]
    only_deleted = ["--name-only", "--no-renames", "--no-relative", "--diff-filter=D"]
    names = _listed("diff", "-z", *only_deleted, *change, "--", _SPECS)
    top = "".join(_listed("rev-parse", "--show-cdup")).strip()
    return [os.path.realpath(top + name) for name in names]


def _listed(*arguments: str) -> list[str]:
    return _entries(_git(*arguments, failure="`--with-importers` needs a git repository, to know where to look"))
