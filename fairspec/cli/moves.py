"""Which earlier spec each one is to be compared with, when files have been moved.

Git records no moves, and its guess fails after a heavy edit. So any new spec is taken to be a possible successor of
any that is gone, wherever they are in the repository. A wrong guess costs an alarm, and never hides a lost spec.
"""

import re
from collections.abc import Collection
from itertools import pairwise, product, takewhile
from pathlib import Path
from typing import NamedTuple

from fairspec.cli.git import Revision
from fairspec.diagnostics import SpecError
from fairspec.language.loading import Reader, read_file, text_of

_ALIKE = 0.5
"""The share of their text at which two specs look like versions of one."""


class Versions(NamedTuple):
    """The paths of a spec at the revision and now. One is `None` if it was added or deleted."""

    old: str | None
    new: str | None


class _File(NamedTuple):
    path: str
    parts: tuple[str, ...]
    text: str
    phrases: frozenset[tuple[str, str]]


def versions_of(paths: Collection[str], revision: Revision) -> list[Versions]:
    """For the specs at `paths`, then or now, and for any other that one of them may have replaced."""
    asked = {revision.name_of(path): path for path in paths}
    kept = [name for name, path in asked.items() if revision.has(path) and Path(path).exists()]
    added = [name for name, path in asked.items() if not revision.has(path)]
    deleted = [name for name in asked if name not in kept and name not in added]
    found = [Versions(name, name) for name in kept]
    gone = [_read(name, revision.read) for name in sorted({*deleted, *revision.deleted_specs()})]
    if gone and (added or any(_may_be_overwritten(name, gone, revision) for name in kept)):
        elsewhere = [_read(name) for name in revision.added_specs() if name not in asked]
        found += _successions(gone, list(map(_read, added)), elsewhere, asked)
    found += [Versions(name, None) for name in deleted if all(each.old != name for each in found)]
    found += [Versions(None, name) for name in added if all(each.new != name for each in found)]
    # Each path that was asked for keeps the spelling that it was given.
    spelt = (Versions(*(name and asked.get(name, name) for name in each)) for each in found)
    return sorted(spelt, key=lambda each: (each.new or each.old, each.old or ""))


def _successions(
    gone: list[_File], arrivals: list[_File], elsewhere: list[_File], asked: Collection[str]
) -> list[Versions]:
    """Accounts for every spec that is gone, and for each of the `arrivals` that may stand in for one."""
    successors: dict[_File, _File] = {}
    taken: set[_File] = set()
    for old, new in sorted(product(gone, [*arrivals, *elsewhere]), key=lambda pair: _likelihood(*pair), reverse=True):
        if old not in successors and new not in taken:
            successors[old] = new
            taken.add(new)
    found = [Versions(old.path, None) for old in gone if old not in successors]
    for old, new in successors.items():
        if old.path in asked or new.path in asked or old.text != new.text:
            found.append(Versions(old.path, new.path))
    # A spec may have two successors, as when a copy is kept and the original is edited.
    shown = {old for old, new in successors.items() if new.path in asked}
    for new in (each for each in arrivals if each not in taken):
        if suspects := [old for old in gone if old not in shown or _likeness(old, new) >= _ALIKE]:
            found.append(Versions(max(suspects, key=lambda old: _likelihood(old, new)).path, new.path))
    return found


def _may_be_overwritten(path: str, gone: list[_File], revision: Revision) -> bool:
    """Whether a spec has changed and now looks like one that is gone, as after `git mv --force`."""
    before, now = _read(path, revision.read), _read(path)
    nearest = max(_likeness(each, now) for each in gone)
    return before.text != now.text and nearest >= min(_ALIKE, _likeness(before, now))


def _likelihood(old: _File, new: _File) -> tuple[int, bool, float]:
    """A name that stays counts most, because specs from one template differ in little else."""
    ends = zip(reversed(old.parts), reversed(new.parts), strict=False)
    same_parts = len(list(takewhile(lambda pair: pair[0] == pair[1], ends)))
    names = (frozenset(pairwise(each.path)) for each in (old, new))
    return same_parts, old.text == new.text, _likeness(old, new) + _overlap(*names)


def _likeness(old: _File, new: _File) -> float:
    return _overlap(old.phrases, new.phrases)


def _overlap(first: frozenset[tuple[str, str]], second: frozenset[tuple[str, str]]) -> float:
    """Dice's coefficient."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _read(path: str, read: Reader = read_file) -> _File:
    try:
        text = text_of(path, read)
    except SpecError:
        text = ""  # Loading it reports why.
    return _File(path, Path(path).parts, text, frozenset(pairwise(re.findall(r"[\w.]+", text))))
