"""What `check` takes from a graph when `where` selects rows, against exact enumeration of causal models."""

import random
from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from math import prod

import pytest
from causal_models import NODES, Model, is_independent, triples
from small_specs import checked, seeds

import fairspec
from fairspec.causal.independence import among_kept, implications, separations
from fairspec.causal.structure import Structure
from fairspec.checker.causes import Causes

CLAUSES = [
    *("m", "not m", "m == 1", "m != 0", "m >= 1", "b == B1", "b != B1", "y", "m or y", "m or d", "m == `y`"),
    *("a == A0 or m", "a == A1 or b == B0", "not (m and b == B1)", "not (m or b == B1)", "m and (y or b == B0)"),
]
GAP = "require selection_rate[g = A] - selection_rate[g = B] >= 0.1\n"


def selected_model(seed):
    chance = random.Random(seed)
    while True:
        model = Model(chance)
        model.keep(chance.sample(CLAUSES, chance.choice([1, 1, 2])))
        if model.joint:
            return model


def verdict_of(entries, rest, head="protected g { A, B }\ndecision d\n"):
    return checked(f"{head}causal {{\n{entries}\n}}\n{rest}\n".replace("; ", "\n")).verdict


def test_each_independence_holds_among_the_kept():
    seen = Counter()
    for model in map(selected_model, seeds(60)):
        spec = fairspec.parse(model.header())
        whole = Structure.of(spec.graph)
        kept = among_kept(spec, whole)
        free = [node for node in NODES if node not in kept.fixed]
        found = [([target], others, given) for target, others, given in separations(spec.graph, kept, free, ())]
        found += [([first], [second], given) for first, second, given in implications(kept, NODES, (), 100)[0]]
        for triple in found:
            assert is_independent(model.joint, NODES, *triple), (model.header(), triple)
            seen["holds anyway" if whole.is_separated(*triple) else "made by where"] += 1
        lost = (each for each in triples(["a", "y", "d"]) if whole.is_separated(*each))
        seen["broken by where"] += any(not is_independent(model.joint, NODES, *each) for each in lost)
    assert len(seen) == 3 and min(seen.values()) >= 5


@pytest.mark.parametrize("seed", seeds(30))
def test_spec_read_off_the_kept_rows_is_possible(seed):
    model = selected_model(seed)
    groups = {f"A{a} * B{b}": {"a": a, "b": b} for a, b in product((0, 1), repeat=2)}
    shares = ", ".join(f"{name}: {model.mass(**group)}" for name, group in groups.items())
    rates = ", ".join(
        f"{name}: {model.mass(y=1, **group) / (model.mass(**group) or 1)}" for name, group in groups.items()
    )
    lines = [f"shares a * b {{ {shares} }}", f"base_rates a * b {{ {rates} }}"]
    for a, (metric, y) in product((0, 1), (("tpr", 1), ("fpr", 0))):
        if whole := model.mass(a=a, y=y):
            lines.append(f"require {metric}[a = A{a}] == {model.mass(a=a, y=y, d=1) / whole}")
    text = model.header() + "\n".join(lines)
    report = checked(text, timeout=2)
    assert report.verdict not in ("invalid", "unsatisfiable"), text
    assert "reconciled" not in {each.rule for each in report.diagnostics}, text


def test_each_fact_from_cancelling_equations_holds_among_the_kept():
    """`d := car - g - h` is `x`, whatever `g` and `h` are."""
    free, seen = ["g", "h", "x", "u", "v"], Counter()
    clauses = ["u", "v", "u != 0", "v != 0", "u or v", "g == B or u", "h == D or v", "x or u", "car == 1", "car >= 1"]
    for chance in map(random.Random, seeds(150)):
        edges = [pair for pair in combinations(chance.sample(free, 5), 2) if chance.random() < 0.2]
        wheres, joint = chance.sample(clauses, chance.randint(1, 2)), Counter()
        parents = {node: [cause for cause, effect in edges if effect == node] for node in free}
        chances = {
            (n, v): Fraction(chance.randrange(1, 97), 97) for n in free for v in product((0, 1), repeat=len(parents[n]))
        }
        for values in product((0, 1), repeat=5):
            row = dict(zip(free, values, strict=True))
            if all(eval(each, {"B": 1, "D": 1, "car": sum(values[:3])}, row) for each in wheres):
                yes = {node: chances[node, tuple(row[cause] for cause in parents[node])] for node in free}
                joint[values] = prod(yes[node] if row[node] else 1 - yes[node] for node in free)
        entries = ["car := g + h + x", "d := car - g - h", "u -> p", "v -> q", *(f"{a} -> {b}" for a, b in edges)]
        text = "protected g { A, B }\nprotected h { C, D }\ndecision d\nrequire demographic_parity\n"
        text += "".join(f"where {each}\n" for each in wheres) + "causal {\n" + "\n".join(entries) + "\n}"
        spec = fairspec.parse(text)
        claims = Causes(spec, spec.graph).facts(spec.requirements)
        for claim in (each for each in claims if each.target == "d"):
            assert is_independent(joint, free, ["x"], claim.others, claim.given), (text, claim)
            seen[len(claim.others)] += 1
    assert min(seen[1], seen[2]) >= 10


@pytest.mark.parametrize(
    ("entries", "where", "is_parity_implied"),
    [
        ("g, x -> c; x -> d", "c == 1", False),
        ("g, x -> c; x -> d; c -> later", "later > 3", False),
        ("g, x -> c; x -> d", "x > 3", True),
        ("g, x -> c; x -> d", "year == 2020", True),
        ("g -> c; x -> d", "c > 1 and x > 1", True),
        ("g -> c; x -> d", "not (c > 1 or x > 1)", True),
        ("g -> c; x -> d", "c > 1 or x > 1", False),
        ("g -> c; x -> d", "c > `x`", False),
        ("g -> c; x -> d", "c > 1 or year > 1; where x > 1 or year < 1", False),
        ("g -> c -> d", "c == north", True),
        ("g -> c -> d", "not c", True),
        ("g -> c -> d", "c in { north, south }", False),
        ("g -> c -> d", "c != north", False),
        ("g -> c -> d", "c >= 3", False),
        ("g -> c -> d", 'c == "2020-01-01"', False),
        ("g -> c -> d", "c is missing", False),
        ("g -> c -> d", "c == N; protected c { N = north, S = south }", True),
        ("g -> c -> d", "c == N; protected c { N = north | east, S = south }", False),
        ("g -> c -> d", "c == old; protected c { young < 25, old = * }", False),
        ("g, x -> y; x -> d", "days > 0; outcome y = days > 30", False),
        ("car := g + x; d := car - g", "x > 0", True),
        ("car := g + x; d := car - g", "car > 0", False),
        ("car := g + x; d := car - g", "car == 1", False),
        ("car := g + x; d := car - g; u -> g, x", "u == 1", True),
        ("car := g + x; d := car - g; u -> g, x", "u > 1", False),
    ],
)
def test_where_opens_colliders_and_blocks_only_at_one_value(entries, where, is_parity_implied):
    assert verdict_of(entries, f"where {where}; {GAP}") == ("unsatisfiable" if is_parity_implied else "satisfiable")


@pytest.mark.parametrize(("where", "verdict"), [("school == north", "satisfiable"), ("school != north", "invalid")])
@pytest.mark.parametrize(
    ("worldview", "entries"), [("structural_bias + wae", "g -> school -> skill"), ("wysiwyg", "g -> school -> y")]
)
def test_a_pinned_node_carries_no_path_against_the_worldview(worldview, entries, where, verdict):
    assert verdict_of(f"construct skill; {entries}", f"outcome y; worldview {worldview}; where {where}") == verdict


@pytest.mark.parametrize(("where", "is_warned"), [("x > 0", False), ("c > 0", True)])
def test_the_graph_does_not_compare_groups_that_where_relates_to_the_decision(where, is_warned):
    text = f"protected g {{ A, B }}\ndecision d\nworldview structural_bias + wae\nwhere {where}\n"
    report = checked(text + "causal {\ng, x -> c\nx -> d\n}\nrequire selection_rate >= 0.1")
    assert ("amplification" in {each.rule for each in report.diagnostics}) == is_warned
