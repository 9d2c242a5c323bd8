"""Requirements in plain words."""

from fairspec.catalog.expression import Named, Number
from fairspec.diagnostics.wording import exact, listing
from fairspec.model.claims import Bound, Parity
from fairspec.model.spec import Requirement


def demand_words(requirement: Requirement) -> str:
    """What a criterion asks for. A bound already says so itself."""
    parities = [claim for claim in requirement.claims if isinstance(claim, Parity)]
    if not parities:
        return _ceiling_words(requirement) if requirement.criterion else ""
    first = parities[0]
    names = [claim.metric.name for claim in parities]
    if first.ratio is not None:
        words = f"{listing(names)} within a ratio of {exact(first.ratio)}"
    elif first.within:
        words = f"{listing(names)} within {exact(first.within)}"
    else:
        words = listing(f"equal {name}" for name in names)
    strata = [*requirement.given, *(["score bin"] if first.in_each_bin else [])]
    words += " of everyone's" if first.versus_everyone and first.tolerance else ""
    words += f" on {', '.join(each.name for each in requirement.unsaid)}" if requirement.unsaid else ""
    return words + (f" in each {listing(strata)}" if strata else "")


def _ceiling_words(requirement: Requirement) -> str:
    match requirement.claims:
        case [Bound(Named(name), _, Number(limit))]:
            amount = f"{name} at most {exact(limit)}" if limit else f"no {name}"
            return f"{amount} in each {listing(['group', *requirement.given])}"
    return ""


def line_words(requirements: list[Requirement], home: str, last: str = "and") -> str:
    """`lines 4 and 5`. If any is not in `home`, each file is named: `line 6 of a.fair and line 6 of this file`."""
    by_file: dict[str, list[str]] = {}
    for span in dict.fromkeys(each.span for each in requirements):
        by_file.setdefault(span.path, []).append(str(span.line))
    phrases = []
    for path, lines in by_file.items():
        where = "" if by_file.keys() == {home} else f" of {'this file' if path == home else path}"
        phrases.append(f"line{'s' if len(lines) > 1 and last == 'and' else ''} {listing(lines, last)}{where}")
    return listing(phrases, last)
