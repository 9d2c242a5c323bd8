"""Changes to the statements that say whom the requirements are about. Any of these can weaken a spec quietly."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from fairspec.checker.diff.report import Change, Difference
from fairspec.checker.report import Statement
from fairspec.diagnostics import Span
from fairspec.diagnostics.wording import percent
from fairspec.language.syntax.grammar import lex
from fairspec.language.syntax.tree import Node
from fairspec.model.spec import Spec
from fairspec.model.variables import Located


class _Stated(NamedTuple):
    topic: Hashable
    """Two statements on one topic are shown as one being rewritten."""
    meaning: Hashable
    span: Span
    name: str = ""


def changes_between(old: Spec, new: Spec) -> list[Change]:
    before, after = ({(each.topic, each.meaning): each for each in _statements(spec)} for spec in (old, new))
    removed = [each for key, each in before.items() if key not in after]
    changes = []
    for added in (each for key, each in after.items() if key not in before):
        alike = [each for each in removed if each.topic == added.topic]
        kept = {each.name for each in after.values() if each.topic == added.topic} - {added.name}
        earlier = min(
            (each for each in alike if each.name not in kept), key=lambda each: each.name != added.name, default=None
        )
        if earlier:
            removed.remove(earlier)
        was, now = _quoted(old, earlier.span) if earlier else None, _quoted(new, added.span)
        note = (
            "it reads the same, but something that it refers to has changed" if was and was.text == now.text else None
        )
        changes.append(Change(old=was, new=now, note=note))
    shown = {each.old for each in changes}
    dropped = (_quoted(old, each.span) for each in removed)
    # Each class of a decision gives the same change.
    return list(dict.fromkeys([*changes, *(Change(old=each) for each in dropped if each not in shown)]))


def coverage_given_up(spec: Spec, other: Spec) -> list[Difference]:
    """The coverage limit of `spec`, if `other` has a lower one."""
    if spec.coverage_limit <= other.coverage_limit or not spec.requirements:
        return []
    if spec.min_coverage:
        return [Difference(requirement=_quoted(spec, spec.min_coverage.span))]
    assert other.min_coverage is not None
    text = f"min_coverage {percent(spec.coverage_limit, 0)}, which is the default"
    return [Difference(requirement=_quoted(other, other.min_coverage.span).model_copy(update={"text": text}))]


def _statements(spec: Spec) -> Iterator[_Stated]:
    stated: dict[str, Sequence[Located | None]] = {
        "outcome": (*spec.outcomes, *spec.continuous_outcomes),
        "score": spec.scores,
        "decision": spec.decisions,
        "rank": spec.ranks,
        "construct": spec.constructs,
        "stratum": spec.strata,
        "weight": [spec.weight],
        "min_group": [spec.min_group],
        "confidence": [spec.confidence],
        "unknown": spec.unknowns,
    }
    for topic, statements in stated.items():
        yield from (_Stated(topic, each, each.span, getattr(each, "variable", "")) for each in statements if each)
    yield from (_Stated(("protected", each.name), each, each.span) for each in spec.attributes)
    yield from (_Stated("where", each, each.span) for each in spec.filters)
    yield from (
        _Stated("missing", (frozenset(each.values), each.column, each.are_missing), each.span) for each in spec.missing
    )
    for table in spec.tables:
        about = table.kind, frozenset(table.dimensions), table.outcome if spec.outcomes[1:] else None
        yield _Stated(about, (frozenset(table.entries), table.people), table.span)
    for errors in spec.errors:
        yield _Stated((errors.kind, errors.construct.name), frozenset(errors.entries), errors.span)
    for each in spec.assumptions:
        yield _Stated("assume", (each.claims, each.across, each.given, spec.on(each.subject)), each.span)
    yield from (_Stated("worldview", each, each.span) for each in spec.worldviews)
    yield from (_Stated(("allow", each.rule), each.because, each.span) for each in spec.waivers)
    if graph := spec.graph:
        hidden = frozenset(frozenset((edge.cause, edge.effect)) for edge in graph.confounded)
        parts = (graph.nodes, graph.edges, graph.latents, graph.equations)
        yield _Stated("causal", (*map(frozenset, parts), hidden, graph.construct), graph.span)


def _quoted(spec: Spec, span: Span) -> Statement:
    """The statement that starts at `span`, without its comments. One that takes several lines keeps them."""
    lines = spec.sources[span.path].split("\n")[span.line - 1 : span.end_line]
    written = (Node("", [token for token in lex(line, span.path) if token.type != "COMMENT"]).text for line in lines)
    return Statement(path=span.path, line=span.line, text="\n  ".join(filter(None, written)).replace("\n  }", "\n}"))
