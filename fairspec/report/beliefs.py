"""What a verdict owes to beliefs, in words: where it would tip, and the worlds that leave it open."""

from collections.abc import Iterator
from itertools import groupby

from fairspec.diagnostics.wording import listing, percent
from fairspec.evaluator.report import BeliefValue, Believed, RequirementResult, ShownWorld, TippingPoint, WorldCell
from fairspec.report.document import Block, Paragraph, message
from fairspec.report.wording import Wording, decimal

_MOST_POINTS = 4
_MOST_CELLS = 4
_VERDICTS = {"pass": "passes", "fail": "fails"}
BETWEEN_ESTIMATES = (
    "the truth lies between the two estimates if the probabilities are calibrated, and the decision leans the same way "
    "with someone's group, at a given probability, as with their probability, in a given group"
)


def beliefs(result: RequirementResult, wording: Wording) -> list[Block]:
    lines = list(_lines(result, result.believed, wording)) if result.believed else []
    if any(each.over == "estimates" for each in result.comparisons):
        lines.append(BETWEEN_ESTIMATES)
    return [Paragraph(message(line)) for line in lines]


def _lines(result: RequirementResult, believed: Believed, wording: Wording) -> Iterator[str]:
    nearest, most = sorted(result.tipping, key=lambda each: abs(each.value - each.declared)), wording.most(_MOST_POINTS)
    yield from (_tipping(each, result, believed) for each in nearest[:most])
    if len(nearest) > most:
        yield f"tipping points: {wording.more(len(nearest) - most)}"
    if not believed.is_tipping_sought:
        yield "finding its tipping points would take too much work"
    elif not nearest:
        yield "no belief about one group, changed by itself, would change this"
    for _, of_one_kind in groupby(believed.equal_at, lambda each: each.belief):
        errors = listing((error_words(each, believed) for each in of_one_kind), most=most)
        yield f"the groups would be equal in `{believed.truth}` if {errors}"
    if believed.without_graph:
        ends = " to ".join(map(decimal, believed.without_graph))
        yield f"that takes the graph's word for what the errors depend on; without it, the range is {ends}"
    yield from (_world(each, believed) for each in believed.worlds)


def whose_errors(belief: BeliefValue, believed: Believed) -> tuple[str, str]:
    """The people that a belief is a share of, and what it says of them."""
    who = " ".join([*belief.group.values(), "people"])
    return {
        "missed": (f"{who} with `{believed.truth}`", f"lack `{believed.outcome}`"),
        "spurious": (f"{who} with `{believed.outcome}`", f"lack `{believed.truth}`"),
        "unknown": (f"{who} with no `{believed.outcome}`", "have it"),
    }[belief.belief]


def error_words(belief: BeliefValue, believed: Believed) -> str:
    places = 2 if round(belief.value, 3) == round(belief.value, 2) != belief.value else 1  # 9.99% is not 10%.
    return f"{percent(belief.value, places)} of {' '.join(whose_errors(belief, believed))}"


def _tipping(point: TippingPoint, result: RequirementResult, believed: Believed) -> str:
    words, is_higher = error_words(point, believed), point.value > point.declared
    if point.verdict != "inconclusive":
        return f"it {_VERDICTS[point.verdict]} in every world if {'at least' if is_higher else 'at most'} {words}"
    stands = f"it {_VERDICTS[result.verdict]}" if result.verdict in _VERDICTS else "the worlds agree"
    return f"{stands} until {'' if is_higher else 'as few as '}{words}"


def _world(world: ShownWorld, believed: Believed) -> str:
    def surprise(cell: WorldCell) -> float:
        return cell.people - cell.having if cell.outcome else cell.having

    def words(cell: WorldCell) -> str:
        marks = ((believed.decision, cell.decision), (believed.outcome, cell.outcome))
        kind = [
            *cell.group.values(),
            *(f"{'' if is_so else 'not '}`{name}`" for name, is_so in marks if is_so is not None),
        ]
        return f"{cell.having:,.6g} of {cell.people:,.6g} ({', '.join(kind)})"

    changed = sorted((each for each in world.cells if surprise(each)), key=surprise, reverse=True)
    rest = "nobody else does" if believed.truth == believed.outcome else "the rest are as recorded"
    how = f"{listing(map(words, changed), most=_MOST_CELLS)} have `{believed.truth}`, and {rest}"
    if not changed:
        how = "nobody with no outcome has it" if believed.truth == believed.outcome else "everyone is as recorded"
    return f"it {_VERDICTS[world.verdict]}, at {decimal(world.value)}, in the world where {how}"
