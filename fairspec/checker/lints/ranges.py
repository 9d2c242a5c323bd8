"""Whether a useful predictor meets the spec at every value in the declared ranges, or values at which none does.

Each group gets a copy at each corner of its own ranges, and one predictor is sought for all the copies. A group at any
value inside is a mixture of its copies, and a band or a limit that holds for them holds for any mixture, at any shares.
Where there is no such predictor, the ranges are halved.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import NamedTuple, TypeVar

from fairspec.catalog.events import Scope, narrowed
from fairspec.catalog.expression import Number, Pick, picked_by
from fairspec.checker.lints.open_figures import telling_corners
from fairspec.checker.questions import ANY_SIZE, PATIENCE, Questions
from fairspec.checker.report import Proof
from fairspec.diagnostics import Diagnostic, Label, diagnose
from fairspec.diagnostics.wording import listing, percent
from fairspec.model.claims import Bound
from fairspec.model.conditions import Group, OneOf
from fairspec.model.spec import BeliefTable, Entry, ErrorTable, Requirement
from fairspec.model.values import group_words, value_of
from fairspec.model.variables import Attribute
from fairspec.solve.demands import Alike, Demand, InEach, Proportional
from fairspec.solve.population import Interval, Population
from fairspec.solve.session import Session
from fairspec.solve.unions import holds_for_unions

Table = TypeVar("Table", BeliefTable, ErrorTable)
Dial = tuple[int, Scope]
"""One range: the place of its table, and its group."""
Box = dict[Dial, Interval]

_CLAIM = "a useful predictor meets the spec at every value in the declared ranges"
_CORNER = "`corner"
_WORK = 200
_MOST_BOXES = 64
_MOST_CORNERS = 8
_MOST_CROSSED = 16


class UnliftableError(Exception):
    """A demand that holds at the corners need not hold between them."""


class OverRanges(NamedTuple):
    warnings: list[Diagnostic]
    proofs: list[Proof]


def over_ranges(questions: Questions, requirements: Sequence[Requirement]) -> OverRanges:
    """Neither, if the spec declares no range."""
    population = questions.population
    if all(entry.low == entry.high for table in _tables_of(population, "shares") for entry in table.entries):
        return OverRanges([], [])
    ranges = _Ranges(questions, requirements)
    boxes, end = deque([ranges.whole]), questions.budget.spent + PATIENCE
    is_provable = True
    for _ in range(_MOST_BOXES):
        if not boxes or questions.budget.spent > end:
            break
        box = boxes.popleft()
        try:
            if is_provable and ranges.holds_throughout(box):
                continue
        except UnliftableError:
            is_provable = False
        if point := next(filter(ranges.breaks, _telling_points(box, box is ranges.whole)), None):
            return OverRanges([ranges.warning(point)], [])
        if not box:
            return OverRanges([], [Proof(claim=_CLAIM, is_proved=False)])
        dial = max(box, key=lambda each: box[each][1] - box[each][0])
        low, high = box[dial]
        boxes += [box | {dial: half} for half in ((low, (low + high) / 2), ((low + high) / 2, high))]
    return OverRanges([], [Proof(claim=_CLAIM, is_proved=not boxes)])


def _tables_of(population: Population, *also: str) -> list[BeliefTable | ErrorTable]:
    """Those of base rates and errors."""
    return [*(each for each in population.tables if each.outcome or each.kind in also), *population.errors]


def _telling_points(box: Box, is_first: bool) -> list[Box]:
    """Its middle. At first, some corners come before that."""
    middles = {dial: sum(box[dial], Fraction(0)) / 2 for dial in sorted(box, key=lambda dial: sum(box[dial]))}
    middle = {dial: (value, value) for dial, value in middles.items()}
    return [*(telling_corners(box) if is_first else ()), middle] if box else []


class _Ranges:
    def __init__(self, questions: Questions, requirements: Sequence[Requirement]) -> None:
        self._questions, self._requirements, self._population = questions, requirements, questions.population
        self._tables = _tables_of(self._population)
        self.whole: Box = {
            (place, entry.scope): (entry.low, entry.high)
            for place, table in enumerate(self._tables)
            for entry in table.entries
            if entry.low < entry.high and self._population.is_inhabited(entry.scope)
        }
        self._ranged = list(dict.fromkeys(place for place, _ in self.whole))

    def breaks(self, point: Box) -> bool:
        """Whether these values fit the other beliefs, and leave no useful predictor."""
        tables = [_with_ends(table, place, point) for place, table in enumerate(self._tables)]  # type: ignore[type-var]
        shares = [each for each in self._population.tables if not each.outcome]
        other = self._questions.believing([*self._questions.assumptions, *self._questions.facts, *shares, *tables])
        if other.ask((), "any", work=_WORK).status != "sat":
            return False
        status = other.ask(self._requirements, "useful", work=_WORK, roughly=True).status
        return status == "unsat" or other.ask(self._requirements, "useful", work=_WORK).status == "unsat"

    def warning(self, point: Box) -> Diagnostic:
        tables = [self._tables[place] for place in self._ranged]
        are_rates = all(isinstance(each, BeliefTable) for each in tables)
        figures = []
        for (place, scope), (value, _) in point.items():
            kind = {"base_rates": "a base rate of "}.get(self._tables[place].kind, f"`{self._tables[place].kind}` ")
            figures.append(f"{'' if are_rates else kind}{percent(value)} for {group_words(scope)}")
        return diagnose(
            "fragile",
            f"the verdict holds at some of the declared {'base rates' if are_rates else 'figures'}, and not at others",
            tables[0].span,
            also=[Label(each.span) for each in tables[1:]],
            why=f"no useful predictor meets the requirements at {listing(figures, most=6)}",
            help="narrow the ranges, or widen the tolerances",
        )

    def holds_throughout(self, box: Box) -> bool:
        """False says only that no one predictor was found for all its corners."""
        copies, questions = self._copies(box), self._questions
        session = Session(copies.population, questions.budget)
        for falls in questions.directions(self._requirements):
            demands = [
                new for old in questions.question(self._requirements, "useful", falls) for new in copies.lifted(old)
            ]
            if session.decide(demands, _WORK, "find").witness or session.decide(demands, _WORK / 4).witness:
                return True
        return False

    def _copies(self, box: Box) -> "_Copies":
        spec, divisions = self._population.spec, {frozenset(table.dimensions) for table in self._tables}
        dimensions = next(iter(divisions), frozenset())
        corners = list(product((0, 1), repeat=len(self._ranged)))
        is_apart = all(tied <= dimensions for tied in self._population.rows.entangled())
        if len(divisions) > 1 or len(corners) > _MOST_CORNERS or not is_apart:
            raise UnliftableError

        def copied(table: Table, place: int) -> Table:
            entries = []
            for entry, (name, corner) in product(table.entries, enumerate(corners)):
                ends = box.get((place, entry.scope))
                value = ends[corner[self._ranged.index(place)]] if ends else entry.low
                entries.append(Entry(entry.span, narrowed(entry.scope, [(_CORNER, str(name))]), value, value))
            return replace(table, dimensions=(*table.dimensions, _CORNER), entries=tuple(entries))

        names = tuple(map(str, range(len(corners))))
        groups = tuple(Group(name, (OneOf(_CORNER, (value_of(name),)),)) for name in names)
        stratum = Attribute(self._requirements[0].span, _CORNER, _CORNER, groups, None)
        # Which values an attribute has is read from the spec's own tables, so those stay.
        wider = spec.model_copy(
            update={"strata": (*spec.strata, stratum), "named_values": spec.named_values | {_CORNER: names}}
        )
        rates = [copied(each, place) for place, each in enumerate(self._tables) if isinstance(each, BeliefTable)]
        errors = [copied(each, place) for place, each in enumerate(self._tables) if isinstance(each, ErrorTable)]
        return _Copies(Population(wider, rates, errors=errors), dimensions)


def _with_ends(table: Table, place: int, box: Box) -> Table:
    ends = (box.get((place, entry.scope), (entry.low, entry.high)) for entry in table.entries)
    return replace(
        table, entries=tuple(Entry(e.span, e.scope, *own) for e, own in zip(table.entries, ends, strict=True))
    )


class _Copies(NamedTuple):
    """Attributes that no table of rates names are taken to make no difference, so their groups are mixtures too."""

    population: Population
    dimensions: frozenset[str]

    def parts(self, *scopes: Scope) -> tuple[Scope, ...]:
        every = self.population.scopes([*self.dimensions, _CORNER])
        kept = [{pair for pair in scope if pair[0] in self.dimensions} for scope in scopes]
        return tuple(part for part in every if any(own.issubset(part) for own in kept))

    def lifted(self, demand: Demand) -> Iterator[Demand]:
        """What, asked of the copies, gives `demand` for any mixture of them."""
        match demand:
            case InEach(_, claim) if claim == ANY_SIZE:
                pass
            case InEach():
                yield from self._bound(demand)
            case Alike(subject, claim, scopes, reference) if holds_for_unions(claim):
                others = self.parts(*(each for each in scopes if each != reference))
                if reference is not None and set(others).isdisjoint(own := self.parts(reference)):
                    yield from (Alike(subject, claim, (*others, each), each) for each in own)
                else:
                    among_all = replace(claim, versus_reference=False, versus_everyone=False, only_downwards=False)
                    yield Alike(subject, among_all, self.parts(*scopes))
            case Proportional() if not any(picked_by(part) for part, _ in demand.pairs):
                yield replace(demand, scopes=self.parts(*demand.scopes))
            case _:
                raise UnliftableError

    def _bound(self, demand: InEach) -> Iterator[InEach]:
        subject, claim, scopes = demand.subject, demand.claim, demand.scopes
        if isinstance(claim.left, Number):
            claim = Bound(claim.right, claim.symbol.translate(str.maketrans("<>", "><")), claim.left)
        if isinstance(claim.left, Pick) and isinstance(claim.right, Number):
            scopes = tuple(narrowed(scope, claim.left.scope) for scope in scopes)
            claim = replace(claim, left=claim.left.operand)
        if holds_for_unions(claim):
            yield InEach(subject, claim, self.parts(*scopes))
            return
        zero = Number(Fraction(0))
        if not all(holds_for_unions(Bound(side, way, zero)) for side in (claim.left, claim.right) for way in "<>"):
            raise UnliftableError
        # One figure is below another in every mixture if it is so between every two copies.
        for parts in dict.fromkeys(map(self.parts, scopes)):
            if len(parts) > _MOST_CROSSED:
                raise UnliftableError
            yield from (InEach(subject, replace(claim, right=Pick(other, claim.right)), parts) for other in parts)
