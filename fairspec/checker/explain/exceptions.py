"""Which predictors a degenerate spec still admits."""

from collections.abc import Sequence
from typing import NamedTuple

from fairspec.catalog.events import Scope, dimensions_of
from fairspec.catalog.expression import Number
from fairspec.checker import tiers
from fairspec.checker.questions import ANY_SIZE, Questions
from fairspec.checker.witness import meets
from fairspec.diagnostics.wording import listing
from fairspec.model.claims import Bound
from fairspec.model.spec import Requirement
from fairspec.model.values import scope_words
from fairspec.model.variables import Subject
from fairspec.solve.demands import Breach, InEach

GENERAL = "only a predictor that, in some group, is no better than chance or never makes one kind of error"
_MOST_GROUPS = 4
_WORK = 80


class _Predictor(NamedTuple):
    words: str
    marks: frozenset[Bound]


def _kinds(scale: tiers.Scale, falls: bool, is_only_direction: bool) -> list[_Predictor]:
    """From the narrowest to the widest. A kind's marks include those of every kind that it is a case of."""
    negatives, positives = scale.lower, scale.upper
    flat, reversed_ = Bound(positives, "==", negatives), Bound(positives, "<=", negatives)
    table: list[tuple[str, list[Bound]]] = []
    if scale.extent:
        low, high = map(Number, scale.extent)
        no_fp, no_fn = Bound(negatives, "==", low), Bound(positives, "==", high)
        no_tp, no_tn = Bound(positives, "==", low), Bound(negatives, "==", high)
        if scale.lower == tiers.SELECTION_RATE:
            table = [("a decision that selects nobody", [no_fp]), ("a decision that selects everybody", [no_fn])]
        elif scale.lower == tiers.FPR:
            table = [
                ("a perfect predictor", [no_fp, no_fn]),
                ("a predictor that is always wrong", [no_tp, no_tn, reversed_]),
                ("a predictor that selects nobody", [no_fp, no_tp, flat, reversed_]),
                ("a predictor that selects everybody", [no_fn, no_tn, flat, reversed_]),
                ("a coin flip", [flat, reversed_]),
                ("a predictor with no false positives", [no_fp]),
                ("a predictor with no false negatives", [no_fn]),
                ("a predictor with no true positives", [no_tp, reversed_]),
                ("a predictor with no true negatives", [no_tn, reversed_]),
                ("a predictor no better than chance", [reversed_]),
            ]
        else:
            whom = ("", "") if negatives == positives else (" who lacks the outcome", " who has the outcome")
            low_ones, high_ones = whom[::-1] if falls else whom
            table = [
                ("a perfect score", [no_fp, no_fn]),
                (f"a score at its very lowest for everyone{low_ones}", [no_fp]),
                (f"a score at its very highest for everyone{high_ones}", [no_fn]),
            ]
    if scale.lower != tiers.FPR and negatives != positives:
        table.append(("a score whose mean ignores the outcome", [flat, reversed_]))
        if is_only_direction:
            table.append(("a score no better than chance", [reversed_]))
    return [_Predictor(words, frozenset(marks)) for words, marks in table]


def what_is_left(questions: Questions, conflict: Sequence[Requirement]) -> str | None:
    """As narrowly as can quickly be proved."""
    directions = questions.directions(conflict)
    for place, ((subject, *_), groups) in enumerate(questions.scales(conflict)):
        scales = {subject in falls: questions.scales(conflict, falls)[place][0] for falls in directions}
        kinds = [kind for falls, scale in scales.items() for kind in _kinds(scale, falls, len(scales) == 1)]
        roughly = len(groups) > _MOST_GROUPS
        dimensions = dimensions_of(max(groups, key=len))
        finest = tuple(group for group in groups if dimensions_of(group) == dimensions)
        some = tuple(questions.population.extremes(finest)) if roughly else groups
        usefuls = (
            [InEach(subject, bound, some) for bound in scale.useful()] for scale in dict.fromkeys(scales.values())
        )
        if all(questions.ask(conflict, "any", each, _WORK, roughly=roughly).status == "unsat" for each in usefuls):
            left = _kinds_left(questions, conflict, subject, kinds, some, roughly)
            where = f" (for {listing(map(scope_words, some))}, at least)" if roughly else ""
            return f"only {_either(left)}{where}" if left else None
    return None


def _kinds_left(
    questions: Questions,
    conflict: Sequence[Requirement],
    subject: Subject,
    kinds: list[_Predictor],
    groups: tuple[Scope, ...],
    roughly: bool,
) -> list[str]:
    """Name a kind for each solution found, until the solver shows that there is no other."""
    found: list[_Predictor] = []
    others: list[Breach | InEach] = [InEach(subject, ANY_SIZE, groups)]
    while (answer := questions.ask(conflict, "any", others, _WORK, roughly=roughly)).witness:
        fits = (k for k in kinds if meets(answer.witness, [InEach(subject, mark, groups) for mark in k.marks]))
        if (kind := next(fits, None)) is None or kind in found:
            return []
        found.append(kind)
        others.append(Breach(tuple(InEach(subject, mark, groups) for mark in sorted(kind.marks, key=repr))))
    widest = (k.words for k in kinds if k in found and not any(other.marks < k.marks for other in found))
    return list(dict.fromkeys(widest)) if answer.status == "unsat" else []


def _either(kinds: list[str]) -> str:
    first, *others = kinds
    for shared in ("a predictor with ", "a predictor "):
        if all(kind.startswith(shared) for kind in kinds):
            others = [("" if "with" in shared else "one ") + kind.removeprefix(shared) for kind in others]
            break
    return ", or ".join([first, *others]) + ("," if others else "")
