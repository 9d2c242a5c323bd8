"""Files as they were at a git revision."""

import errno
import os
from pathlib import Path

from fairspec.cli.git import SPECS, git


class Revision:
    """Of the repository that holds the working folder."""

    def __init__(self, name: str) -> None:
        self._top = Path.cwd()
        self._top = Path(
            os.fsdecode(self._git("rev-parse", "--show-toplevel", failure="this is not a git repository")).rstrip("\n")
        )
        advice = "in CI, fetch it first: a shallow clone holds only one commit"
        wanted = ("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}")
        self._commit = self._git(*wanted, failure=f"git has no revision `{name}`", help=advice).decode().strip()
        listed = self._git("ls-tree", "-r", "-z", self._commit).split(b"\0")[:-1]
        entries = (os.fsdecode(entry).split("\t", 1) for entry in listed)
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
        listed = self._git(*arguments, "--", SPECS).split(b"\0")[:-1]
        return [os.path.relpath(self._top / os.fsdecode(name)) for name in listed]

    def _located(self, path: Path) -> Path:
        return Path(os.path.realpath(path.parent), path.name)

    def _git(self, *arguments: str, failure: str = "git failed", help: str = "") -> bytes:
        return git(*arguments, failure=failure, help=help, folder=self._top)
