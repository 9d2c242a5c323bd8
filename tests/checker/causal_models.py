"""Small random causal models on yes-or-no nodes, with their exact joint distributions."""

from collections import Counter
from fractions import Fraction
from itertools import combinations, product
from math import prod

NODES = ("a", "b", "m", "y", "d")


class Model:
    """`a` and `b` are attributes, `y` is the outcome and `d` the decision. The spec speaks of `m` only in its graph."""

    def __init__(self, chance):
        order = chance.sample(NODES, len(NODES))
        self.edges = [pair for pair in combinations(order, 2) if chance.random() < 0.4]
        self.confounded = chance.sample(list(combinations(NODES, 2)), chance.randrange(3))
        hidden = [f"u{place}" for place in range(len(self.confounded))]
        links = self.edges + [(cause, end) for cause, pair in zip(hidden, self.confounded, strict=True) for end in pair]
        parents = {node: [cause for cause, effect in links if effect == node] for node in (*hidden, *order)}
        chances = {
            (node, values): Fraction(chance.randrange(1, 97), 97)
            for node, causes in parents.items()
            for values in product((0, 1), repeat=len(causes))
        }
        self.joint, self.clauses = Counter(), []
        for values in product((0, 1), repeat=len(parents)):
            world = dict(zip(parents, values, strict=True))
            yes = {node: chances[node, tuple(world[cause] for cause in parents[node])] for node in parents}
            self.joint[tuple(world[n] for n in NODES)] += prod(yes[n] if world[n] else 1 - yes[n] for n in parents)

    def keep(self, clauses):
        """Condition on each clause, which a spec reads as Python does once the groups' names are numbers."""
        names = {"A0": 0, "A1": 1, "B0": 0, "B1": 1}
        test = " and ".join(f"({clause})" for clause in clauses).replace("`", "")
        rows = [row for row in self.joint if eval(test, names, dict(zip(NODES, row, strict=True)))]
        total = sum(self.joint[row] for row in rows)
        self.joint = Counter({row: self.joint[row] / total for row in rows})
        self.clauses = clauses

    def mass(self, **values):
        return sum(p for row, p in self.joint.items() if all(row[NODES.index(n)] == v for n, v in values.items()))

    def header(self):
        entries = [f"{cause} -> {effect}" for cause, effect in self.edges]
        entries += [f"{first} <-> {second}" for first, second in self.confounded]
        entries += [f"{node} -> after_{node}" for node in NODES]
        declared = "protected a { A0, A1 }\nprotected b { B0, B1 }\noutcome y\ndecision d\n"
        declared += "".join(f"where {clause}\n" for clause in self.clauses)
        return declared + "causal {\n" + "\n".join(entries) + "\n}\n"


def is_independent(joint, names, first, second, given):
    def margin(kept):
        places, totals = [names.index(name) for name in kept], Counter()
        for row, mass in joint.items():
            totals[tuple(row[place] for place in places)] += mass
        return lambda row: totals[tuple(row[place] for place in places)]

    both, left, right, base = (margin([*some, *given]) for some in ([*first, *second], first, second, []))
    return all(both(row) * base(row) == left(row) * right(row) for row in joint)


def triples(names):
    """Every way to pick two sets that are not empty, and a third to hold fixed."""
    for roles in product(range(4), repeat=len(names)):
        first, second, given = ([n for n, r in zip(names, roles, strict=True) if r == role] for role in range(3))
        if first and second and first < second:
            yield first, second, given
