"""Demands as constraints.

Parity says that all groups lie in one band. Once the band's place is fixed, that is linear in the cells, and each
group can be solved by itself.
"""

import math
from collections.abc import Iterator

from fairspec.catalog.events import BIN, Scope, narrowed
from fairspec.catalog.expression import Number, Total
from fairspec.model.claims import Bound, Parity
from fairspec.model.values import scope_words
from fairspec.solve.demands import Alike, Breach, Demand, InEach, Proportional
from fairspec.solve.layout import Layout
from fairspec.solve.problem import Constraint, Constraints, Piece, relation
from fairspec.solve.terms import Terms, extent
from fairspec.table.linear import UNIT, Linear, Quotient, Variable, added, scaled


class Encoder:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._terms = Terms(layout)
        self._pieces: dict[tuple[Demand, Scope], Piece] = {}
        self._bands: dict[tuple[Demand, str | None], Piece] = {}

    def piece(self, demand: Demand, scope: Scope) -> Piece:
        """What `demand` asks of one of its groups."""
        if (piece := self._pieces.get((demand, scope))) is None:
            with self._terms.building() as piece:
                if not isinstance(demand, Breach):
                    self._terms.subject = demand.subject
                match demand:
                    case InEach(claim=claim):
                        self._terms.require(*self._between(claim, scope) or [self._bound(claim, scope)])
                    case Alike(claim=claim):
                        piece.note = f"{claim.metric.name} of {scope_words(scope)} lies in the band"
                        for name in self._bins(claim):
                            self._in_band(demand, scope, name)
                    case Breach(demands):
                        self._terms.choose([way for each in demands for way in self._failures(each)])
                    case Proportional():
                        self._in_proportion(demand, scope)
            self._pieces[demand, scope] = piece
            self.layout.budget.spend(0.03 + sum([len(row.form) + 5 for row in piece.rows]) / 400)
        return piece

    def _bins(self, claim: Parity) -> list[str] | list[None]:
        return self._terms.bins() if claim.in_each_bin else [None]

    def _bound(self, bound: Bound, scope: Scope) -> Constraint:
        left = self._terms.compute(bound.left, scope)
        if isinstance(bound.right, Number):
            return relation(left.top, bound.symbol, scaled(left.bottom, bound.right.value))
        return relation(self._terms.operate("-", left, self._terms.compute(bound.right, scope)).top, bound.symbol, {})

    def _between(self, bound: Bound, scope: Scope) -> Constraints:
        """One rate is below another if some number lies between them. That takes one parameter, and not two."""
        if isinstance(bound.right, Number) or bound.symbol == "==":
            return ()
        terms = self._terms
        left, right = terms.compute(bound.left, scope), terms.compute(bound.right, scope)
        if left.bottom is UNIT or right.bottom is UNIT or left.bottom == right.bottom:
            return ()
        level = terms.fresh(*extent(right))
        ours, theirs = (terms.times(level, each.bottom, each.top) for each in (left, right))
        return relation(left.top, bound.symbol, ours), relation(theirs, bound.symbol[0] + "=", right.top)

    def _figure(self, claim: Parity, scope: Scope, bin_name: str | None) -> tuple[Quotient, Constraint | None]:
        """A group's figure. In a bin, which may be empty, also the condition that it is not."""
        terms = self._terms
        if bin_name is None:
            return terms.compute(claim.metric, scope), None
        inside = narrowed(scope, [(BIN, bin_name)])
        with terms.building() as optional:
            figure = terms.compute(claim.metric.operand, inside)
        terms.piece.uses += optional.uses
        size = terms.total(Total(), inside).top
        return figure if size else Quotient({}, {}), relation(size, ">", {})

    def _band(self, demand: Alike | Proportional, bin_name: str | None) -> Piece:
        """Its variables are where the band lies and, in a bin, whether anybody is there."""
        if (demand, bin_name) not in self._bands:
            with self._terms.building() as self._bands[demand, bin_name]:
                anchor = self._terms.fresh(math.inf, -math.inf)
                if isinstance(demand, Alike):
                    anchor.meaning = (
                        demand.subject,
                        demand.claim.metric.name,
                        demand.claim.ratio is None,
                        bin_name,
                        demand.scopes[0],
                    )
                    if demand.claim.ratio is not None and bin_name is None:
                        self._terms.require(relation({anchor: 1}, ">", {}))
                if bin_name:
                    self._terms.fresh(0, 1)
        self._terms.piece.uses.append(self._bands[demand, bin_name])
        return self._bands[demand, bin_name]

    def _in_band(self, demand: Alike, scope: Scope, bin_name: str | None) -> None:
        terms, claim = self._terms, demand.claim
        figure, inhabited = self._figure(claim, scope, bin_name)
        anchor, *flag = self._band(demand, bin_name).variables
        _widen(anchor, extent(figure) if figure.bottom else (0, 1))
        product = terms.times(anchor, figure.bottom, figure.top)
        fits = tuple(in_band(claim, scope == demand.reference, figure.top, figure.bottom, product))
        if inhabited is None or figure.bottom is not UNIT:
            terms.require(*fits)
        if inhabited:
            # A bin has people of every group, or of none.
            full: Constraints = (inhabited, relation({flag[0]: 1}, ">", {}))
            if figure.bottom is UNIT:
                full += fits
            if claim.ratio is not None:
                full += (relation({anchor: 1}, ">", {}),)
            empty = (Constraint(scaled(inhabited.form, -1), "<="), relation({flag[0]: 1}, "<=", {}))
            terms.choose((full, empty) if figure.bottom else (empty,), full if figure.bottom else empty)

    def _in_proportion(self, demand: Proportional, scope: Scope) -> None:
        terms = self._terms
        (anchor,) = self._band(demand, None).variables
        for part, whole in demand.sides(terms, scope):
            _widen(anchor, extent(Quotient(part.top, whole.top)) if whole.top else (0, 1))
            terms.require(relation(part.top, "==", terms.times(anchor, self.layout.simplified(whole.top), part.top)))

    def _failures(self, demand: InEach | Alike) -> Iterator[Constraints]:
        """Each way in which it can fail."""
        self._terms.subject = demand.subject
        if isinstance(demand, InEach):
            for row in (self._bound(demand.claim, scope) for scope in demand.scopes):
                yield (Constraint(scaled(row.form, -1), "<=" if row.symbol == "<" else "<"),)
                if row.symbol == "==":
                    yield (Constraint(row.form, "<"),)
            return
        terms, claim = self._terms, demand.claim
        for bin_name in self._bins(claim):
            found = {scope: self._figure(claim, scope, bin_name) for scope in demand.scopes}
            found = {scope: each for scope, each in found.items() if each[0].bottom}
            if len(found) < 2:
                continue
            # One group is at least as high as this, and another is too far below it.
            level, products = terms.fresh(math.inf, -math.inf), {}
            for scope, (figure, _) in found.items():
                _widen(level, extent(figure))
                products[scope] = terms.times(level, figure.bottom, figure.top)
            (factor, slack), is_defined = claim.floor, [] if claim.ratio is None else [relation({level: 1}, ">", {})]
            for low, high in claim.pairs(found, found, demand.reference):
                if low == high or low not in found or high not in found:
                    continue
                (below, first), (above, second) = found[low], found[high]
                apart = [
                    relation(below.top, "<", added(scaled(products[low], factor), below.bottom, -slack)),
                    *is_defined,
                ]
                yield (relation(above.top, ">=", products[high]), *apart, *filter(None, (first, second)))


def _widen(variable: Variable, ends: tuple[float, float]) -> None:
    """A band can always be placed at one of its groups' figures."""
    variable.low, variable.high = min(variable.low, ends[0]), max(variable.high, ends[1])


def in_band(claim: Parity, is_reference: bool, top: Linear, bottom: Linear, anchor: Linear) -> list[Constraint]:
    """`top / bottom` lies in the band. `anchor` is `bottom` times the band's anchor."""
    sides = claim.band(is_reference)
    if sides == claim.band(is_reference=True):
        return [relation(top, "==", anchor)]
    return [
        Constraint(added(added(scaled(top, -own), anchor, -anchored), bottom, -slack), "<=")
        for own, anchored, slack in sides
    ]
