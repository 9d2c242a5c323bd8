"""A first spec for a dataset. It guesses which column is which, and makes sure that the draft passes `check`."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from fairspec.catalog.metrics import BASE_RATE, NEGATIVES, POSITIVES
from fairspec.checker.run import first_findings
from fairspec.data.ambiguity import is_named_like_a_count
from fairspec.data.captions import TOTAL, is_labelled
from fairspec.data.counting import count
from fairspec.data.options import ReadOptions
from fairspec.data.sources.opening import opened
from fairspec.data.tally import text_of
from fairspec.data.values import ColumnValues
from fairspec.diagnostics import DataError, SpecError, diagnose
from fairspec.diagnostics.rules import WAIVABLE_ERRORS
from fairspec.diagnostics.wording import closest, code_listing, exact, percent
from fairspec.language.loading import parse
from fairspec.model.missing import MissingRule
from fairspec.model.spec import Waiver
from fairspec.model.values import Value, backticked, fold, quoted, value_of
from fairspec.model.variables import Attribute, Indicator
from fairspec.table.table import CellTable

_MOST_TABLED = 200

_FIRST_ROWS = 5000
_MOST_GROUPS = 30
_MOST_CLASSES = 12

# Earlier words are stronger hints. A word matches the start of a word in a column's name.
_PROTECTED = "sex gender race ethnic nationality origin foreign religion disab veteran age"
_DECISION = (
    "decision predict pred hire select approv admit accept offer flag granted rejected denied status disposition"
)
_OUTCOME = "outcome actual truth label target two_year recid reoffen repaid default success good"
_CLASSED = "predict pred label class target actual truth true tier"
_GRADES = "low medium mid middle high"
_APPLICANTS = "applicants applied applications candidates assessed total n count people"
_SELECTED = "selected selections hired hires approved admitted accepted offers offered passed"
_CATEGORY = "category group demographic"
_SCORE = "score probab proba risk"
_POSITIVE = (
    "hire select approv admit accept offer grant advanced shortlist pass success repaid good pos high sí si oui ja"
)


class Roles(NamedTuple):
    """What the user has said. Each is a column; `outcome` and `decision` may also be conditions."""

    protected: Sequence[str] = ()
    outcome: str | None = None
    decision: str | None = None
    score: str | None = None
    weight: str | None = None
    polarity: str | None = None


class _Column(NamedTuple):
    name: str
    values: tuple[Value, ...]
    """The distinct ones in the first rows, less those that stand for no value."""
    doubtful: tuple[Value, ...]
    """`NA` or `None` among words."""
    is_whole: bool
    """Whether those were all its rows."""

    @property
    def is_numeric(self) -> bool:
        return bool(self.values) and all(value.number is not None for value in self.values)

    @property
    def is_yes_or_no(self) -> bool:
        return bool(self.values) and all(value.truth is not None for value in self.values)

    @property
    def is_count(self) -> bool:
        numbers = [value.number for value in self.values]
        return not self.is_yes_or_no and all(
            each is not None and each >= 0 and each.denominator == 1 for each in numbers
        )

    def as_classes(self) -> str | None:
        """Its values in braces, if they are a few words or codes of which none stands out as the yes."""
        is_graded = all(_rank(value.text, _GRADES) is not None for value in self.values)
        if not 2 < len(self.values) <= _MOST_CLASSES or (self.as_condition() is not None and not is_graded):
            return None
        if self.is_numeric and not (self.is_count and _rank(self.name, _CLASSED) is not None):
            return None
        names = [
            value.text if self.is_numeric else quoted(value.text) for value in sorted(self.values, key=lambda v: v.text)
        ]
        return f"{{ {', '.join(names if self.is_whole else [*names, 'any_other = *'])} }}"

    def as_condition(self) -> str | None:
        """What to write after `=`: nothing for a yes-or-no column, and `None` if no value stands out as positive."""
        if self.is_yes_or_no:
            return ""
        positive = [
            value for value in self.values if _rank(value.text, _POSITIVE) is not None and not _is_negated(value)
        ]
        return f"{backticked(self.name)} == {quoted(positive[0].text)}" if len(positive) == 1 else None


def draft(data: object, roles: Roles, options: ReadOptions) -> str:
    declarations = _declarations(_first_rows(data, options), roles)
    spec = parse("\n".join(declarations), "<draft>")
    # The user has no spec yet in which to settle a doubt. `eval` will raise it with the draft.
    waivers = tuple(
        Waiver(spec.attributes[0].span, rule, "a draft") for rule in WAIVABLE_ERRORS if rule != "overlapping-rows"
    )
    table = count(spec.model_copy(update={"waivers": waivers}), data, options).table
    has_outcome = table.subject.outcome is not None
    has_base_rates = has_outcome and len(spec.outcomes) == 1
    tables = [list(_tables(attribute, table, has_base_rates)) for attribute in spec.attributes]
    closing = list(_closing(table.subject.decision, has_outcome))
    while True:
        text = "\n".join([*declarations, *(line for each in tables for line in each), *closing]) + "\n"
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


def _declarations(columns: list[_Column], roles: Roles) -> list[str]:
    stated = [*roles.protected, roles.outcome, roles.decision, roles.score, roles.weight]
    taken = {fold(name) for name in stated if name}

    def chosen(name: str | None, guess: Callable[[list[_Column]], _Column | None]) -> _Column | None:
        """The column of that name, or else a guess among those that have no role yet."""
        column = _named(name, columns) if name else guess([each for each in columns if fold(each.name) not in taken])
        if column:
            taken.add(fold(column.name))
        return column

    def label(keyword: str, name: str | None, guess: Callable[[list[_Column]], _Column | None], end: str) -> list[str]:
        if name and not name.isidentifier() and all(fold(name) != fold(each.name) for each in columns):
            called = "decided" if keyword == "decision" else "happened"
            return [f"{keyword} {called} = {' '.join(name.split())}{end}"]
        column = chosen(name, guess)
        return [_label(keyword, column, end, is_named=bool(name))] if column else []

    protected = [_named(name, columns) for name in roles.protected]
    protected = protected or _guess_protected([each for each in columns if fold(each.name) not in taken])
    taken.update(fold(column.name) for column in protected)
    polarity = f" {roles.polarity}" if roles.polarity else ""
    if counts := _guess_counts(columns, roles):
        selected, applicants = counts
        taken.update(fold(each.name) for each in counts)
        decision = [_marked(f"decision {backticked(selected.name)} counts{polarity}", is_guess=True)]
        roles = roles._replace(weight=roles.weight or applicants.name)
        protected = protected or list(filter(None, [_best(columns, _CATEGORY)]))
    else:
        decision = label("decision", roles.decision, _guess_decision, polarity)
    outcome = label("outcome", roles.outcome, _guess_outcome, "")
    score, weight = chosen(roles.score, _guess_score), chosen(roles.weight, _guess_weight)
    if not protected:
        raise _no_column(columns, "no column looks like the protected attribute", "--protected COLUMN")
    if not (decision or score):
        option = "--decision COLUMN, or a condition such as --decision 'status == Hired'"
        raise _no_column(columns, "no column looks like the decision", option)

    lines = [*_protected(protected, are_named=bool(roles.protected)), *outcome]
    if score:
        lines.append(_marked(_score(score), is_guess=not roles.score))
    if decision and not roles.polarity and " { " not in decision[0]:
        lines.append("# End the next line with `favorable` or `adverse`: is a yes good for the person?")
    lines += decision or ["# No column looks like a decision. If there is one, draft again with --decision."]
    if weight:
        lines.append(_marked(f"weight {backticked(weight.name)}", is_guess=not roles.weight))
    return lines


def _named(name: str, columns: Sequence[_Column]) -> _Column:
    for column in columns:
        if fold(column.name) == fold(name):
            return column
    names = [column.name for column in columns]
    meant = closest(name, names)
    why, advice = f"it has {code_listing(names, most=30)}", f"did you mean `{meant}`?" if meant else ""
    raise DataError(diagnose("missing-column", f"the data has no column `{name}`", why=why, help=advice))


def _no_column(columns: Sequence[_Column], message: str, option: str) -> DataError:
    why = f"the data has {code_listing((column.name for column in columns), most=30)}"
    return DataError(diagnose("missing-column", message, why=why, help=f"name it with {option}"))


def _marked(line: str, is_guess: bool) -> str:
    return f"{line}  # guessed: check this" if is_guess else line


def _label(keyword: str, column: _Column, end: str, is_named: bool) -> str:
    if not end and (classes := column.as_classes()):
        return _marked(f"{keyword} {backticked(column.name)} {classes}", is_guess=True)
    condition = column.as_condition()
    if condition is None and column.values:
        raise _not_yes_or_no(keyword, column)
    if condition:
        return _marked(f"{keyword} {backticked(column.name)} = {condition}{end}", is_guess=True)
    return _marked(f"{keyword} {backticked(column.name)}{end}", is_guess=not is_named)


def _not_yes_or_no(keyword: str, column: _Column) -> DataError:
    values = code_listing(value.text for value in column.values)
    condition = f"{backticked(column.name)} {'>=' if column.is_numeric else '=='} VALUE"
    advice = f"say which rows are a yes, as in --{keyword} '{condition}'"
    return DataError(diagnose("unfit-value", f"column `{column.name}` holds {values}, not yes or no", help=advice))


def _protected(columns: Sequence[_Column], are_named: bool) -> Iterator[str]:
    for column in columns:
        groups = " { under_40 < 40, older = * }" if _is_age(column) else ""
        yield _marked(f"protected {backticked(column.name)}{groups}", is_guess=bool(groups) or not are_named)
    for column in columns:
        # Taken as a group, they are judged. That is the guess that hides nobody.
        if values := ", ".join(quoted(value.text) for value in column.doubtful):
            yield f"not missing {values} in {backticked(column.name)}  # guessed: drop `not` if it is no value"


def _score(column: _Column) -> str:
    """Only the first rows have been seen, so any range but a probability's is left open."""
    is_probability = all(value.number is not None and 0 <= value.number <= 1 for value in column.values)
    return f"score {backticked(column.name)}" if is_probability else f"score {backticked(column.name)} in any"


def _tables(attribute: Attribute, table: CellTable, has_outcome: bool) -> Iterator[str]:
    order = {group.name: place for place, group in enumerate(attribute.groups)}
    scopes = sorted(table.scopes([attribute.name]), key=lambda scope: (order.get(scope[0][1], 0), scope))
    can_be_written = all(scope[0][1].isprintable() for scope in scopes)
    if not (can_be_written and max(1, len(order)) <= len(scopes) <= _MOST_TABLED):
        return
    name = backticked(attribute.name)
    yield ""
    if has_outcome:
        rates = []
        for scope in scopes:
            rate, positives, negatives = (table.value(each, scope) for each in (BASE_RATE, POSITIVES, NEGATIVES))
            if rate is not None and positives is not None and negatives is not None:
                is_whole = positives.denominator == negatives.denominator == 1
                written = f"{positives}/{positives + negatives}" if is_whole else _rounded(rate)
                rates.append(f"  {quoted(scope[0][1])}: {written}  # {percent(rate)}")
        if rates:
            yield from (f"base_rates {name} {{", *rates, "}")
    yield f"shares {name} {{"
    sizes = [Fraction(table.size(scope)) for scope in scopes]
    are_counts = all(size.denominator == 1 for size in sizes)
    for scope, size in zip(scopes, sizes, strict=True):
        yield f"  {quoted(scope[0][1])}: {size if are_counts else _rounded(size / sum(sizes))}"
    yield "}"


def _rounded(share: Fraction) -> str:
    return exact(round(share, 9))


def _closing(decision: Indicator | None, has_outcome: bool) -> Iterator[str]:
    if decision:
        equal_errors, treatment, errors = "equalized_odds within 0.05", "selection_rate", "tpr, fpr, ppv"
        equal_treatment = "four_fifths" if decision.polarity else "demographic_parity within 0.05"
    else:
        equal_errors, treatment, errors = "parity(auc) within 0.05", "mean_score", "auc"
        equal_treatment = "parity(scoring_rate) ratio 0.8"
    yield from ("", "# Smaller groups are shown, and not judged.", "min_group 30")
    yield from ("# A requirement passes or fails only when its whole interval does.", "confidence 95%", "")
    yield "# Choose a worldview: it decides which criteria make sense. Until you do, this spec judges nothing."
    if has_outcome:
        yield from ("#", "# If the outcome measures every group alike:")
        yield from ("# worldview wysiwyg", f"# require {equal_errors}")
    yield from ("#", "# If the data is skewed by group, and the groups are equal in what matters:")
    yield from ("# worldview structural_bias + wae", f"# require {equal_treatment}", "")
    yield f"report {treatment}, {errors}" if has_outcome else f"report {treatment}"


def _first_rows(data: object, options: ReadOptions) -> list[_Column]:
    """The columns that a spec could name, each once."""
    with opened(data, (), options) as relation:
        names = [name.strip() for name in relation.names]
        rows = relation.rows(lambda selected: f"{selected.sql} LIMIT {_FIRST_ROWS}", range(len(names)))
    columns: dict[str, _Column] = {}
    for place, name in enumerate(names):
        texts = Counter(filter(None, (text_of(row[f"c{place}"], relation.decimal) for row in rows)))
        if name.isprintable() and name and "`" not in name:
            read = ColumnValues(MissingRule({}), texts)
            values = (value for value in read.present.values() if not is_labelled(value.text, TOTAL))
            doubtful = map(value_of, sorted(read.doubtful))
            column = _Column(
                name, tuple(dict.fromkeys(values)), tuple(dict.fromkeys(doubtful)), len(rows) < _FIRST_ROWS
            )
            columns.setdefault(fold(name), column)
    return list(columns.values())


def _guess_protected(columns: Sequence[_Column]) -> list[_Column]:
    """The best column for each kind of attribute."""
    fitting = [each for each in columns if 1 < len(each.values) <= _MOST_GROUPS or _is_age(each)]
    best = (_best(fitting, word) for word in _PROTECTED.split())
    return list({column.name: column for column in best if column}.values())


def _is_age(column: _Column) -> bool:
    return column.is_numeric and _rank(column.name, "age") is not None and len(column.values) > 8


def _guess_decision(columns: Sequence[_Column]) -> _Column | None:
    yes_or_no = [each for each in columns if len(each.values) <= 6 and each.as_condition() is not None]
    return _best(yes_or_no, _DECISION) or _best([each for each in columns if each.as_classes()], f"{_DECISION} tier")


def _guess_counts(columns: Sequence[_Column], roles: Roles) -> tuple[_Column, _Column] | None:
    """The selected and the applicants, in a table that has a row for each group."""
    counts = [each for each in columns if each.is_whole and each.values and each.is_count]

    def best(stated: str | None, hints: str, among: Sequence[_Column]) -> _Column | None:
        return (
            next((each for each in among if fold(each.name) == fold(stated)), None) if stated else _best(among, hints)
        )

    selected = best(roles.decision, _SELECTED, counts)
    applicants = best(roles.weight, _APPLICANTS, [each for each in counts if each is not selected])
    if not (selected and applicants) or (not roles.decision and _guess_decision(columns)):
        return None
    return selected, applicants


def _guess_outcome(columns: Sequence[_Column]) -> _Column | None:
    yes_or_no = [each for each in columns if len(each.values) == 2 and each.as_condition() is not None]
    return _best(yes_or_no, _OUTCOME) or _best([each for each in columns if each.as_classes()], f"{_OUTCOME} true")


def _guess_score(columns: Sequence[_Column]) -> _Column | None:
    return _best([each for each in columns if each.is_numeric and len(each.values) > 2], _SCORE)


def _guess_weight(columns: Sequence[_Column]) -> _Column | None:
    """Only in a short table: among many rows, `weight` is as likely to be in kilograms."""
    if len(columns) > 6:
        return None
    return next((each for each in columns if is_named_like_a_count(each.name) and each.is_numeric), None)


def _best(columns: Sequence[_Column], hints: str) -> _Column | None:
    hinted = [each for each in columns if _rank(each.name, hints) is not None]
    return min(hinted, key=lambda each: (_rank(each.name, hints), len(each.name)), default=None)


def _rank(name: str, hints: str) -> int | None:
    words = "_" + re.sub(r"\W+", "_", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))) + "_"
    for rank, hint in enumerate(hints.split()):
        # A short hint must be the whole word: `age` is not in `agent`.
        wanted = f"_{hint}_" if len(hint) < 4 else f"_{hint}"
        if wanted in words:
            return rank
    return None


def _is_negated(value: Value) -> bool:
    return _rank(value.text, "not no non") is not None
