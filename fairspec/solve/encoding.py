"""Demands as constraints.

Parity says that all groups lie in one band. Once the band's place is fixed, that is linear in the cells, and each
group can be solved by itself.
"""

from fractions import Fraction

from fairspec.catalog.expression import BIN, Number, Scope, Total, narrowed
from fairspec.model.claims import Bound, Parity
from fairspec.model.values import scope_words
from fairspec.solve.demands import Alike, Breach, Demand, InEach, Proportional, Round
from fairspec.solve.layout import Layout
from fairspec.solve.linear import Linear, Row, added, all_of, joined, number_text, relation, scaled, text
from fairspec.solve.pieces import Piece
from fairspec.solve.terms import UNIT, Quotient, Terms, extent


class Encoder:
    def __init__(self, layout: Layout) -> None:
        self.layout = layout
        self._terms = Terms(layout)
        self._pieces: dict[tuple[Demand, Scope], Piece] = {}
        self._bands: dict[tuple[Demand, str | None], Piece] = {}
        self.shared: set[str] = set()
        """The variables that say where the bands lie."""

    def piece(self, demand: Demand, scope: Scope) -> Piece:
        """What `demand` asks of one of its groups."""
        if (piece := self._pieces.get((demand, scope))) is None:
            with self._terms.building() as piece:
                match demand:
                    case InEach(claim):
                        self._terms.require(self._bound(claim, scope))
                    case Alike(claim):
                        piece.note = f"{claim.metric.name} of {scope_words(scope)} lies in the band"
                        for name in self._bins(claim):
                            self._in_band(demand, scope, name)
                    case Breach(demands):
                        self._terms.choose(joined("or", (way for d in demands for way in self._failures(d)), "false"))
                    case Proportional():
                        self._in_proportion(demand, scope)
                    case Round():
                        self._round(demand, scope)
            self._pieces[demand, scope] = piece
        return piece

    def _bins(self, claim: Parity) -> list[str] | list[None]:
        return self._terms.bins() if claim.in_each_bin else [None]

    def _bound(self, bound: Bound, scope: Scope) -> Row:
        left = self._terms.of(bound.left, scope)
        if isinstance(bound.right, Number):
            return relation(left.top, bound.symbol, scaled(left.bottom, bound.right.value))
        return relation((left - self._terms.of(bound.right, scope)).top, bound.symbol, {})

    def _figure(self, claim: Parity, scope: Scope, bin_name: str | None) -> tuple[Quotient, Row | None]:
        """A group's figure. In a bin, which may be empty, also the condition that it is not."""
        terms = self._terms
        if bin_name is None:
            return terms.of(claim.metric, scope), None
        inside = narrowed(scope, [(BIN, bin_name)])
        with terms.building() as optional:
            figure = terms.of(claim.metric.operand, inside)
        terms.piece.uses += optional.uses
        size = terms.total(Total(), inside).top
        return figure if size else Quotient(terms, {}, {}), relation(size, ">", {})

    def _band(self, demand: Alike, bin_name: str | None, figure: Quotient) -> Piece:
        if (demand, bin_name) not in self._bands:
            with self._terms.building() as band:
                edge = self._terms.fresh("t")
                band.span = extent(figure)
                if demand.claim.ratio is not None:
                    self._terms.require(relation({edge: 1}, ">", {}))
                if bin_name:
                    self._terms.fresh("u")
                    # A rate that rises with the score is the likeliest to suit the other demands.
                    names = self._terms.bins()
                    place = names.index(bin_name)
                    band.span = (Fraction(place, len(names)), Fraction(place + 1, len(names)))
            self.shared.update(band.variables)
            self._bands[demand, bin_name] = band
        return self._bands[demand, bin_name]

    def _in_band(self, demand: Alike, scope: Scope, bin_name: str | None) -> None:
        terms = self._terms
        figure, inhabited = self._figure(demand.claim, scope, bin_name)
        band = self._band(demand, bin_name, figure)
        edge = band.variables[0]
        is_reference = scope == demand.reference
        if inhabited:
            terms.choose(f"(= (> {band.variables[1]} 0.0) {inhabited})", (inhabited,) if figure.bottom else ())
        if figure.bottom and figure.bottom is not UNIT:
            named, _, naming = terms.named(figure)
            terms.piece.shortcuts.append((naming, all_of(in_band(demand.claim, is_reference, named, UNIT, {edge: 1}))))
        terms.piece.uses.append(band)
        fits = in_band(demand.claim, is_reference, figure.top, figure.bottom, terms.times(edge, figure.bottom))
        if inhabited and figure.bottom is UNIT:
            terms.choose(f"(=> {inhabited} {all_of(fits)})", tuple(fits))
        else:
            terms.require(*fits)

    def _in_proportion(self, demand: Proportional, scope: Scope) -> None:
        terms = self._terms
        if (demand, None) not in self._bands:
            with terms.building() as self._bands[demand, None]:
                self.shared.add(terms.fresh("t"))
        band = self._bands[demand, None]
        terms.piece.uses.append(band)
        for part, whole in demand.sides(terms, scope):
            terms.require(relation(part.top, "==", terms.times(band.variables[0], self.layout.simplified(whole.top))))

    def _failures(self, demand: InEach | Alike) -> list[str]:
        if isinstance(demand, InEach):
            return [f"(not {self._bound(demand.claim, scope)})" for scope in demand.scopes]
        terms, claim = self._terms, demand.claim
        failures = []
        for bin_name in self._bins(claim):
            found = {scope: self._figure(claim, scope, bin_name) for scope in demand.scopes}
            figures = {s: (text(terms.linear(f)), present or "true") for s, (f, present) in found.items() if f.bottom}
            low, high = terms.fresh("v"), terms.fresh("v")
            is_low = {scope: f"(and {present} (= {low} {figure}))" for scope, (figure, present) in figures.items()}
            is_high = {scope: f"(and {present} (= {high} {figure}))" for scope, (figure, present) in figures.items()}
            pair = [joined("or", is_low.values(), "false"), joined("or", is_high.values(), "false")]
            if demand.reference is not None:
                sides = [is_high] if claim.only_downwards else [is_high, is_low]
                pair.append(joined("or", (side.get(demand.reference, "false") for side in sides), "false"))
            if claim.ratio is None:
                pair.append(f"(> (- {high} {low}) {number_text(claim.within)})")
            else:
                pair.append(f"(and (> {high} 0.0) (< {low} (* {number_text(claim.ratio)} {high})))")
            failures.append(joined("and", pair, "true"))
        return failures

    def _round(self, demand: Round, scope: Scope) -> None:
        terms = self._terms
        with terms.building() as probe:
            figure = terms.of(demand.expression, scope)
        if figure.bottom is UNIT and figure.constant is None:
            terms.piece.uses.append(probe)
            terms.choose(f"(= {text(scaled(figure.top, demand.steps))} (to_real {terms.fresh('k')}))")


def in_band(claim: Parity, is_reference: bool, top: Linear, bottom: Linear, edge: Linear) -> list[Row]:
    """`top / bottom` lies in the band. `edge` is `bottom` times the band's lowest value, or for a ratio its highest,
    or against a reference that group's value."""
    if is_reference or claim.ratio == 1 or (claim.ratio is None and not claim.within):
        return [relation(top, ">=" if claim.only_downwards and not is_reference else "==", edge)]
    if claim.ratio is None:
        least = added(edge, bottom, -claim.within) if claim.versus_reference else edge
        most = added(edge, bottom, claim.within)
    else:
        least = scaled(edge, claim.ratio)
        most = scaled(edge, 1 / Fraction(claim.ratio)) if claim.versus_reference else edge
    return [relation(top, ">=", least), *([] if claim.only_downwards else [relation(top, "<=", most)])]
