"""Which paths an error names."""

import re
from itertools import combinations, pairwise
from random import Random

import networkx as nx

import fairspec
from fairspec.causal.criteria import MOST_PATHS, judge_on_graph
from fairspec.causal.structure import Structure

HEAD = "protected race { A, B }\nprotected sex { F, M }\ndecision d\n"


def judged(body, requirement="counterfactual_fairness", head=HEAD):
    spec = fairspec.parse(f"{head}causal {{\n{body}\n}}\nrequire {requirement}".replace("; ", "\n"))
    return judge_on_graph(spec, spec.requirements[0], Structure.of(spec.graph))


def named(finding):
    text = "\n".join([finding.diagnostic.message, *finding.diagnostic.why])
    return [path.split(" -> ") for path in re.findall(r": (\w+(?: -> \w+)+)$", text, re.M)]


def is_cut_short(finding):
    return any("there are more" in line for line in finding.diagnostic.why)


def test_the_paths_are_those_that_networkx_lists():
    random, sizes = Random(0), set()
    for _ in range(80):
        edges = [("race", "other"), ("sex", "other"), ("p", "d"), ("q", "other")]
        edges += [pair for pair in combinations(["race", *"pqrst", "d"], 2) if random.random() < 0.65]
        edges += [("sex", node) for node in "rst" if random.random() < 0.3]
        allowed = random.choice([[], ["q"]])
        clause = "".join(f" allowing {node}" for node in allowed)
        finding = judged("; ".join(map(" -> ".join, edges)), "counterfactual_fairness" + clause)
        dag = nx.restricted_view(nx.DiGraph(edges), allowed, [])
        true = [path for source in ("race", "sex") for path in nx.all_simple_paths(dag, source, "d")]
        assert finding.unfair_edges == {pair for path in true for pair in pairwise(path)}
        if true:
            paths = named(finding)
            assert len(set(map(tuple, paths))) == len(paths) == min(len(true), MOST_PATHS)
            assert all(path in true for path in paths)
            assert {path[0] for path in paths} == {path[0] for path in true}
            assert is_cut_short(finding) == (len(true) > MOST_PATHS)
        sizes.add(len(true))
    assert {3, MOST_PATHS, MOST_PATHS + 1} <= sizes


def test_a_dense_graph_gives_its_shortest_paths():
    nodes = ["race", *(f"n{place}" for place in range(80)), "d"]
    body = "; ".join(f"{', '.join(nodes[:place])} -> {node}" for place, node in enumerate(nodes) if place)
    finding = judged(body, "counterfactual_fairness across race")
    assert list(map(len, named(finding))) == [2] + [3] * (MOST_PATHS - 1)
    assert is_cut_short(finding)


def test_a_path_that_cancels_is_not_named():
    finding = judged("car := race + u; net := car - race; race -> zip; net, zip -> d; sex -> other")
    assert named(finding) == [["race", "zip", "d"]]
    assert finding.unfair_edges == {("race", "zip"), ("zip", "d")}
    crossed = judged("car := race + u; d := car - race + sex", "counterfactual_fairness across race * sex")
    assert named(crossed) == [["sex", "d"]]


def test_the_advice_covers_each_path():
    finding = judged("race -> zip, school; sex -> job; zip, school, job -> d")
    assert "through `zip`, `job` or `school` is legitimate" in finding.diagnostic.help[-1]


def test_unawareness_names_every_protected_input():
    finding = judged("race, sex, debt -> s; age, s -> d", "unawareness", HEAD + "protected age\nscore s\n")
    assert finding.summary == "`race` and `sex` are inputs of `s`; `age` is an input of `d`"
    assert finding.diagnostic.help[0] == "take `race`, `sex` and `age` out of the model; it may keep `debt`"
