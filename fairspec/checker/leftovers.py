"""Which predictors a degenerate spec still admits."""

from collections.abc import Sequence
from typing import NamedTuple

from fairspec.catalog.expression import Number
from fairspec.checker import tiers
from fairspec.checker.inquiry import Inquiry, UnsettledError
from fairspec.checker.witness import holds
from fairspec.diagnostics.wording import listing
from fairspec.model.claims import Bound
from fairspec.model.spec import Requirement
from fairspec.model.values import scope_words
from fairspec.solve.demands import Breach, InEach

GENERAL = "only a predictor that, in some group, is no better than chance or never makes one kind of error"
_MOST_GROUPS = 4


class _Kind(NamedTuple):
    words: str
    marks: frozenset[Bound]


def _kinds(scale: tiers.Scale) -> list[_Kind]:
    """From the narrowest to the widest. A kind's marks include those of every kind that it is a case of."""
    negatives, positives = scale.negatives, scale.positives
    flat, reversed_ = Bound(positives, "==", negatives), Bound(positives, "<=", negatives)
    table: list[tuple[str, list[Bound]]] = []
    if scale.extent:
        low, high = map(Number, scale.extent)
        no_fp, no_fn = Bound(negatives, "==", low), Bound(positives, "==", high)
        no_tp, no_tn = Bound(positives, "==", low), Bound(negatives, "==", high)
        if scale == tiers.SELECTION:
            table = [("a decision that selects nobody", [no_fp]), ("a decision that selects everybody", [no_fn])]
        elif scale == tiers.ERROR_RATES:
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
            table = [
                ("a perfect score", [no_fp, no_fn]),
                ("a score at its very lowest for everyone who lacks the outcome", [no_fp]),
                ("a score at its very highest for everyone who has the outcome", [no_fn]),
            ]
    if scale not in (tiers.SELECTION, tiers.ERROR_RATES):
        table += [
            ("a score whose mean ignores the outcome", [flat, reversed_]),
            ("a score no better than chance", [reversed_]),
        ]
    return [_Kind(words, frozenset(marks)) for words, marks in table]


def what_is_left(inquiry: Inquiry, conflict: Sequence[Requirement]) -> str:
    """Name a kind for each solution found, until the solver shows that there is no other."""
    for scale, groups in inquiry.scales(conflict):
        if inquiry.admits(conflict, "any", [InEach(bound, groups) for bound in scale.useful()], roughly=True):
            continue
        some = groups if len(groups) <= _MOST_GROUPS else tuple(inquiry.population.extremes(groups))
        found: list[_Kind] = []
        while True:
            others = [Breach(tuple(InEach(mark, some) for mark in sorted(kind.marks, key=repr))) for kind in found]
            answer = inquiry.ask(conflict, "any", others)
            if answer.status == "unknown":
                raise UnsettledError
            if (witness := answer.witness) is None:
                break
            fits = (k for k in _kinds(scale) if all(holds(witness, mark, group) for mark in k.marks for group in some))
            if (kind := next(fits, None)) is None or kind in found:
                return GENERAL
            found.append(kind)
        widest = [k.words for k in _kinds(scale) if k in found and not any(other.marks < k.marks for other in found)]
        where = f" (for {listing(map(scope_words, some))}, at least)" if some != groups else ""
        return f"only {_either(widest)}{where}" if widest else GENERAL
    return GENERAL


def _either(kinds: list[str]) -> str:
    first, *others = kinds
    for shared in ("a predictor with ", "a predictor "):
        if all(kind.startswith(shared) for kind in kinds):
            others = [("" if "with" in shared else "one ") + kind.removeprefix(shared) for kind in others]
            break
    return ", or ".join([first, *others]) + ("," if others else "")
