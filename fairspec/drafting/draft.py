"""Writes the draft, and makes sure that it passes `check`."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.metrics import BASE_RATE, NEGATIVES, POSITIVES
from fairspec.checker.run import first_findings
from fairspec.data.counting import count
from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError, SpecError, diagnose
from fairspec.diagnostics.rules import WAIVABLE_ERRORS
from fairspec.diagnostics.wording import closest, code_listing, exact, percent
from fairspec.drafting import guessing
from fairspec.drafting.guessing import Column
from fairspec.language.loading import parse
from fairspec.model.spec import Spec, Waiver
from fairspec.model.values import backticked, fold, quoted
from fairspec.model.variables import Attribute
from fairspec.table.table import CellTable

_GUESSED = "  # guessed: check this"
_MOST_TABLED = 200


class Roles(NamedTuple):
    """What the user has said. Each is a column; `outcome` and `decision` may also be conditions."""

    protected: Sequence[str] = ()
    outcome: str | None = None
    decision: str | None = None
    score: str | None = None
    weight: str | None = None
    polarity: str | None = None


def draft(data: object, roles: Roles, options: ReadOptions) -> str:
    declarations = _declarations(guessing.first_rows(data, options), roles)
    spec = parse("\n".join(declarations), "<draft>")
    # The user has no spec yet in which to settle a doubt. `eval` will raise it with the draft.
    waivers = tuple(Waiver(spec.attributes[0].span, rule, "a draft") for rule in WAIVABLE_ERRORS)
    table = count(spec.model_copy(update={"waivers": waivers}), data, options).table
    tables = [list(_tables(attribute, table)) for attribute in spec.attributes]
    while True:
        text = "\n".join([*declarations, *(line for each in tables for line in each), *_closing(spec)]) + "\n"
        live = [each for each in tables if each and not each[-1].startswith("#")]
        if len(live) < 2 or _passes(text):
            return text
        # Where rows lack a group, two attributes' tables describe different people, and need not agree.
        live[-1][1:] = [
            "# Missing values make these disagree with the tables above.",
            *(f"# {line}" for line in live[-1][1:]),
        ]


def _passes(text: str) -> bool:
    try:
        return first_findings(parse(text)).is_satisfiable
    except SpecError:
        return False


def _declarations(columns: list[Column], roles: Roles) -> list[str]:
    by_name = {fold(column.name): column for column in columns}
    stated = [*roles.protected, roles.outcome, roles.decision, roles.score, roles.weight]
    free = [column for column in columns if fold(column.name) not in {fold(name) for name in stated if name}]

    def named(name: str) -> Column:
        if fold(name) not in by_name:
            meant = closest(name, (column.name for column in columns))
            why = f"it has {code_listing((column.name for column in columns), most=30)}"
            raise DataError(
                diagnose(
                    "missing-column",
                    f"the data has no column `{name}`",
                    why=why,
                    help=f"did you mean `{meant}`?" if meant else "",
                )
            )
        return by_name[fold(name)]

    def taken(column: Column | None) -> Column | None:
        free[:] = [each for each in free if each != column]
        return column

    def label(keyword: str, given: str | None, guess: Column | None, ending: str = "") -> Iterator[str]:
        if given and fold(given) not in by_name and not given.isidentifier():
            yield f"{keyword} {'decided' if keyword == 'decision' else 'happened'} = {' '.join(given.split())}{ending}"
        elif column := named(given) if given else taken(guess):
            condition = column.as_condition()
            if condition is None and column.values:
                raise _not_yes_or_no(keyword, column)
            written = f"{keyword} {backticked(column.name)}{f' = {condition}' if condition else ''}{ending}"
            yield written + _GUESSED * bool(condition or not given)

    protected = [named(name) for name in roles.protected] or [c for c in guessing.guess_protected(free) if taken(c)]
    lines = [_protected(column) + _GUESSED * (not roles.protected or guessing.is_age(column)) for column in protected]
    for column in protected:
        # Taken as a group, they are judged. That is the guess that hides nobody.
        if values := ", ".join(quoted(value.text) for value in column.doubtful):
            lines.append(f"not missing {values} in {backticked(column.name)}  # guessed: drop `not` if it is no value")
    decision = list(
        label("decision", roles.decision, guessing.guess_decision(free), f" {roles.polarity}" * bool(roles.polarity))
    )
    lines += label("outcome", roles.outcome, guessing.guess_outcome(free))
    if score := named(roles.score) if roles.score else taken(guessing.guess_score(free)):
        lines.append(_score(score) + _GUESSED * (not roles.score))
    if decision and not roles.polarity:
        lines.append("# End the next line with `favorable` or `adverse`: is a yes good for the person?")
    lines += decision or ["# No column looks like a decision. If there is one, draft again with --decision."]
    if weight := named(roles.weight) if roles.weight else guessing.guess_weight(free):
        lines.append(f"weight {backticked(weight.name)}" + _GUESSED * (not roles.weight))
    for is_found, what, option in (
        (protected, "protected attribute", "--protected COLUMN"),
        (decision or score, "decision", "--decision COLUMN, or a condition such as --decision 'status == Hired'"),
    ):
        if not is_found:
            why = f"the data has {code_listing((column.name for column in columns), most=30)}"
            raise DataError(
                diagnose("missing-column", f"no column looks like the {what}", why=why, help=f"name it with {option}")
            )
    return lines


def _not_yes_or_no(keyword: str, column: Column) -> DataError:
    values = code_listing(value.text for value in column.values)
    condition = f"{backticked(column.name)} {'>=' if column.is_numeric else '=='} VALUE"
    advice = f"say which rows are a yes, as in --{keyword} '{condition}'"
    return DataError(diagnose("unfit-value", f"column `{column.name}` holds {values}, not yes or no", help=advice))


def _protected(column: Column) -> str:
    return f"protected {backticked(column.name)}" + " { under_40 < 40, older = * }" * guessing.is_age(column)


def _score(column: Column) -> str:
    """Only the first rows have been seen, so any range but a probability's is left open."""
    is_probability = all(value.number is not None and 0 <= value.number <= 1 for value in column.values)
    return f"score {backticked(column.name)}" + " in any" * (not is_probability)


def _tables(attribute: Attribute, table: CellTable) -> Iterator[str]:
    order = {group.name: place for place, group in enumerate(attribute.groups)}
    scopes = sorted(table.scopes([attribute.name]), key=lambda scope: (order.get(scope[0][1], 0), scope))
    if (
        not 0 < len(scopes) <= _MOST_TABLED
        or len(scopes) < len(order)
        or not all(s[0][1].isprintable() for s in scopes)
    ):
        return
    name = backticked(attribute.name)
    yield ""
    if table.spec.outcome:
        rates = []
        for scope in scopes:
            rate, positives, negatives = (table.value(each, scope) for each in (BASE_RATE, POSITIVES, NEGATIVES))
            if rate is not None and positives is not None and negatives is not None:
                is_whole = positives.denominator == negatives.denominator == 1
                written = f"{positives}/{positives + negatives}" if is_whole else _rounded(rate)
                rates.append(f"  {quoted(scope[0][1])}: {written}  # {percent(rate)}")
        yield from [f"base_rates {name} {{", *rates, "}"] if rates else []
    yield f"shares {name} {{"
    sizes = [Fraction(table.size(scope)) for scope in scopes]
    are_counts = all(size.denominator == 1 for size in sizes)
    for scope, size in zip(scopes, sizes, strict=True):
        yield f"  {quoted(scope[0][1])}: {size if are_counts else _rounded(size / sum(sizes))}"
    yield "}"


def _rounded(share: Fraction) -> str:
    return exact(round(share, 9))


def _closing(spec: Spec) -> Iterator[str]:
    yield from ("", "# Smaller groups are shown, and not judged.", "min_group 30")
    yield from ("# A requirement passes or fails only when its whole interval does.", "confidence 95%", "")
    treatment = "selection_rate" if spec.decision else "mean_score"
    yield "# Choose a worldview: it decides which criteria make sense. Until you do, this spec judges nothing."
    if spec.outcome:
        yield from ("#", "# If the outcome measures every group alike:", "# worldview wysiwyg")
        yield "# require equalized_odds within 0.05" if spec.decision else "# require parity(auc) within 0.05"
    yield from ("#", "# If the data is skewed by group, and the groups are equal in what matters:")
    yield "# worldview structural_bias + wae"
    is_marked = spec.decision and spec.decision.polarity
    yield (
        "# require four_fifths"
        if is_marked
        else "# require demographic_parity within 0.05"
        if spec.decision
        else "# require parity(scoring_rate) ratio 0.8"
    )
    errors = ["tpr", "fpr", "ppv"] if spec.decision else ["auc"]
    yield from ("", f"report {', '.join([treatment, *errors * bool(spec.outcome)])}")
