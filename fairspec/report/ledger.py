"""The ledger in words, a line for each thing that it has to say. Every format shows these lines."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from fairspec.data.ledger import Count, GroupCount, Held, Ledger, LeftOut
from fairspec.data.relation import Origin, PassedOver
from fairspec.diagnostics.wording import code_listing, counted, listing, people
from fairspec.report.wording import place

_MOST_GROUPS = 6
_MOST_VALUES = 30
_LEFT_OUT_OF = {
    "everything": "`where` cannot tell whether they belong, so they count against coverage",
    "groups": "counted for everyone, but in none of its groups",
    "intersections": "counted for everyone, but in no intersection",
    "outcomes": "not in the figures on known outcomes",
    "scores": "not in the figures that need a score",
    "ranks": "not shown, so their exposure is 0",
}


def ledger_lines(ledger: Ledger, spec_path: str) -> Iterator[str]:
    read = [_count(ledger.read)]
    for origin in ledger.origins:
        read += _origin(origin, is_named=len(ledger.origins) > 1)
    yield f"read: {'; '.join(read)}"
    for where in ledger.dropped:
        whom = _count(where) + _by_group(where.groups) if where.rows else "nobody"
        held = " and ".join(_held(each, "") for each in where.held if each.values)
        line = f"dropped: {whom} by `{where.text}` ({place(where.path, where.line, spec_path)})"
        yield f"{line}, who have {held}" if held else line
    by_group = [each for each in ledger.lacking if each.group]
    for total in (each for each in ledger.lacking if not each.group):
        yield _left_out(total, [each for each in by_group if (each.column, each.of) == (total.column, total.of)])
    classes: dict[str, list[str]] = defaultdict(list)
    for yes, no in zip(ledger.sides[::2], ledger.sides[1::2], strict=True):
        if yes.class_of:
            variable, name = yes.class_of
            classes[variable].append(
                f"{name} is {' and '.join(_held(e, variable) for e in yes.held) if yes.rows else 'nobody'}"
            )
            continue
        yes_words, no_words = (" and ".join(_held(each, yes.name) for each in side.held) for side in (yes, no))
        sides = [
            f"yes is {yes_words or people(yes.people)}" if yes.rows else "nobody has a yes",
            f"no is {no_words or people(no.people)}" if no.rows else "nobody has a no",
        ]
        among = f", among the {people(yes.people + no.people)} with `{yes.among}`" if yes.among else ""
        yield f"{yes.name}{among}: {'; '.join(sides)}"
    yield from (f"{variable}: {'; '.join(words)}" for variable, words in classes.items())
    for attribute in dict.fromkeys(each.attribute for each in ledger.bands):
        bands = (each for each in ledger.bands if each.attribute == attribute)
        yield f"{attribute}: {'; '.join(f'{each.group} is {_held(each.held, each.held.column)}' for each in bands)}"


def _count(count: Count) -> str:
    if count.people == count.rows:
        return people(count.people)
    return f"{people(count.people)} in {counted(count.rows, 'row')}"


def _origin(origin: Origin, is_named: bool) -> Iterator[str]:
    of = f" of {origin.path}" if is_named else ""
    if origin.sheet is not None:
        others = f", and not {code_listing(origin.unread_sheets, 'or', _MOST_VALUES)}" if origin.unread_sheets else ""
        yield f"sheet `{origin.sheet}`{of}{others}"
    if origin.passed_over:
        yield f"passed over {listing(map(_passed_over, origin.passed_over))}{of}"


def _passed_over(lines: PassedOver) -> str:
    row = "from data row" if lines.rows > 1 else "data row"
    where = f" ({row} {lines.first:,})" if lines.first else ""
    return {
        "skipped": f"{counted(lines.rows, 'line')} by --skip",
        "title": f"{counted(lines.rows, 'line')} of titles",
        "header": f"{counted(lines.rows, 'repeated header')}{where}",
        "empty": counted(lines.rows, "empty row"),
        "total": f"{counted(lines.rows, 'total')} marked `{lines.label}`{where}",
        "footer": f"{counted(lines.rows, 'line')} of notes at the end",
    }[lines.kind]


def _left_out(total: LeftOut, groups: Sequence[LeftOut]) -> str:
    spelt = f", counting {code_listing(total.spellings)}" if total.spellings else ""
    columns = code_listing(total.column.split(" * "), "or") if total.of == "intersections" else f"`{total.column}`"
    return f"left out: {_count(total)} with no {columns}{spelt}{_by_group(groups)}; {_LEFT_OUT_OF[total.of]}"


def _by_group(groups: Sequence[GroupCount | LeftOut]) -> str:
    """For each attribute, the groups that have the most."""
    parts: dict[str, list[str]] = {name: [] for each in groups for name in each.group}
    for each in sorted(groups, key=lambda each: -each.people):
        for name, value in each.group.items():
            parts[name].append(f"{people(each.people).rpartition(' ')[0]} {value}")
    lists = [f"{name}: {listing(counts, most=_MOST_GROUPS)}" for name, counts in parts.items()]
    return f" ({'; '.join(lists)})" if lists else ""


def _held(held: Held, subject: str) -> str:
    """The column is named unless it is the `subject`."""
    parts = [f"`{value}`" for value in held.values]
    if held.least is not None:
        parts.insert(0, " to ".join(dict.fromkeys(map(_end, (held.least, held.greatest)))))
    if held.unlisted is None:
        parts.append("any value")
    elif held.unlisted:
        parts.append(counted(held.unlisted, "value"))
    if held.has_missing:
        parts.append("no value")
    return listing(parts, "or", _MOST_VALUES + 3) + (f" in {held.column}" if held.column != subject else "")


def _end(end: float | str | None) -> str:
    """A year takes no comma."""
    if not isinstance(end, float):
        return str(end)
    return f"{end:,.10g}" if abs(end) >= 10_000 else f"{end:.10g}"
