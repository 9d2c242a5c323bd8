"""Whether any population fits the beliefs, and which of them a conflict rests on."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache

from fairspec.catalog.events import EVERYONE, Scope
from fairspec.catalog.metrics import BASE_RATE
from fairspec.checker.facts import Fact
from fairspec.checker.questions import Belief, Questions, first_true, is_sat, minimal
from fairspec.diagnostics import Diagnostic, Label, Span, SpecError, diagnose
from fairspec.diagnostics.wording import exact, listing, percent
from fairspec.language.tables import ROUNDING
from fairspec.model.claims import Parity
from fairspec.model.spec import BeliefTable, Entry, ErrorTable
from fairspec.model.values import scope_words
from fairspec.solve.demands import Alike, Demand
from fairspec.solve.session import Answer
from fairspec.solve.witness import Witness

_STEPS = 500


def reconciled(questions: Questions) -> tuple[Questions, list[Diagnostic]]:
    """Move overlapping tables as little as will make them agree. Raises `SpecError` if rounding cannot explain it."""
    _refuse_excluded_people(questions)
    tables = questions.population.tables
    overlap = len({frozenset(table.dimensions) for table in tables}) > 1
    if not (overlap or (tables and _facts_on_sizes(questions))) or _populate(questions).witness:
        return questions, []
    within = cache(lambda steps: _population_within(questions, tables, ROUNDING * steps / _STEPS))
    if (found := within(_STEPS)) is None:
        needed = minimal(tables, lambda some: _population_within(questions, some, ROUNDING) is None)
        facts = minimal(
            _facts_on_sizes(questions),
            lambda some: _population_within(questions.believing([*needed, *some]), needed, ROUNDING) is None,
        )
        why = f"no figures within {float(ROUNDING)} of these add up to one population"
        raise SpecError(contradiction([*needed, *facts], why))
    steps = first_true(lambda steps: within(steps) is not None, 0, _STEPS)
    found = within(steps) or found
    moved = [replace(table, entries=tuple(_moved(e, table, found) for e in table.entries)) for table in tables]
    change = exact(ROUNDING * steps / _STEPS)
    message = f"these tables disagree by rounding, so their figures were moved by at most {change}"
    note = diagnose("reconciled", message, also=(Label(table.span) for table in tables))
    return questions.with_tables(moved), [note]


def _refuse_excluded_people(questions: Questions) -> None:
    """The solver has no cells for people whom the spec's conditions rule out, so it cannot miss them."""
    population = questions.population
    if not population.kinds(EVERYONE):
        failure = contradiction((), "the spec's conditions leave no row that could be kept")
        raise SpecError(failure.model_copy(update={"path": questions.spec.path}))
    for table in (table for table in population.tables if table.kind == "shares"):
        excluded = [entry for entry in table.entries if entry.high and not population.kinds(entry.scope)]
        others = sum(entry.high for entry in table.entries if entry not in excluded)
        if excluded and (others < 1 or any(entry.low for entry in excluded)):
            group = scope_words(max(excluded, key=lambda entry: entry.low).scope)
            why = f"shares describe the rows kept, and the spec's conditions keep none with {group}"
            raise SpecError(contradiction([table], why))


def _facts_on_sizes(questions: Questions) -> list[Fact]:
    """Counted shares never meet these exactly, so they are reconciled too."""
    return [each for each in questions.facts if each.is_about_sizes(questions.spec)]


def _populate(questions: Questions, extra: Sequence[Demand] = ()) -> Answer:
    facts = [demand for each in _facts_on_sizes(questions) for demand in questions.proportions(each)]
    answer = questions.session.decide([*facts, *extra])
    is_sat(answer)
    return answer


def _population_within(questions: Questions, tables: Sequence[BeliefTable], slack: Fraction) -> Witness | None:
    equal: dict[tuple[str, Fraction], list[Scope]] = defaultdict(list)
    for table in tables:
        for entry in table.entries:
            if table.outcome and entry.low == entry.high and questions.population.is_inhabited(entry.scope):
                equal[table.outcome, entry.low].append(entry.scope)
    ties = [
        Alike(questions.spec.subject_of(outcome), Parity(BASE_RATE), tuple(scopes))
        for (outcome, _), scopes in equal.items()
        if len(scopes) > 1
    ]
    widened = [replace(table, entries=tuple(_widened(entry, slack) for entry in table.entries)) for table in tables]
    return _populate(questions.with_tables(widened), ties).witness


def _widened(entry: Entry, slack: Fraction) -> Entry:
    if entry.high == 0 or entry.low == 1:
        return entry
    return replace(entry, low=max(entry.low - slack, Fraction(0)), high=min(entry.high + slack, Fraction(1)))


def _moved(entry: Entry, table: BeliefTable, found: Witness) -> Entry:
    value = found.figure(entry.scope, table.outcome)
    if value is None:
        return entry
    if entry.low == entry.high:
        return replace(entry, low=value, high=value)
    return replace(entry, low=min(entry.low, value), high=max(entry.high, value))


def beliefs_behind(questions: Questions, still_fails: Callable[[Questions], bool]) -> list[Belief]:
    """The beliefs without any one of which `still_fails` can no longer be shown."""
    return minimal(questions.beliefs, lambda beliefs: still_fails(questions.believing(beliefs)))


def contradiction(beliefs: Sequence[Belief], why: str = "") -> Diagnostic:
    labels = [replace(label, primary=True) for belief in beliefs for label in belief_labels(belief)]
    return diagnose(
        "contradictory-beliefs",
        "no population fits these beliefs",
        also=labels,
        why=[*(each.text for each in beliefs if isinstance(each, Fact)), why],
    )


def belief_labels(belief: Belief) -> list[Label]:
    if isinstance(belief, BeliefTable):
        return [_table_label(belief)]
    if isinstance(belief, ErrorTable):
        return [Label(_keyword_of(belief), "with these errors")]
    if isinstance(belief, Fact):
        return [*map(Label, belief.spans[:-1]), Label(belief.spans[-1], belief.label)]
    return [Label(belief.span, "assumed")]


def _keyword_of(table: BeliefTable | ErrorTable) -> Span:
    return replace(table.span, end_line=table.span.line, end_column=table.span.column + len(table.kind))


def _table_label(belief: BeliefTable) -> Label:
    keyword = _keyword_of(belief)
    if belief.kind == "shares":
        return Label(keyword, "at these group sizes")
    entries = sorted(belief.entries, key=lambda entry: (entry.low, entry.high))
    if max(entry.low for entry in entries) <= min(entry.high for entry in entries):
        return Label(keyword, "at these base rates")
    if len(entries) > 2:
        return Label(keyword, f"base rates differ: from {listing(_distinct_percents(entries[0], entries[-1]), 'to')}")
    return Label(keyword, f"base rates differ: {listing(_distinct_percents(*belief.entries))}")


def _distinct_percents(*entries: Entry) -> list[str]:
    for places in range(1, 15):
        words = ["..".join(dict.fromkeys(percent(end, places) for end in (e.low, e.high))) for e in entries]
        if len(set(words)) == len(words):
            break
    return words
