"""The specs in a git repository that a change to other specs can break."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

from fairspec.cli.git import SPECS, git
from fairspec.diagnostics import SpecError
from fairspec.language.loading import imported_path, text_of
from fairspec.language.syntax.parsing import parse_document


def add_importers(paths: list[str]) -> list[str]:
    """`paths`, then each tracked spec that imports one of them or a spec being deleted, at any depth. None twice."""
    importers = defaultdict(list)
    for spec in _git("ls-files", "-z", "--", SPECS):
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
    names = _git("diff", "-z", "--name-only", "--no-renames", "--no-relative", "--diff-filter=D", *change, "--", SPECS)
    top = "".join(_git("rev-parse", "--show-cdup")).strip()
    return [os.path.realpath(top + name) for name in names]


def _git(*arguments: str) -> list[str]:
    output = git(*arguments, failure="`--with-importers` needs a git repository, to know where to look")
    return [name for name in os.fsdecode(output).split("\0") if name]
