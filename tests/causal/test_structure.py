"""Separation agrees with dagitty (Textor et al.), and long lists of nodes read as short ones do."""

import json

import pytest

import fairspec
from fairspec.causal.structure import Structure
from fairspec.language.syntax import parsing


@pytest.fixture(scope="module")
def dagitty(public_data):
    return lambda name: json.loads((public_data / f"dagitty_{name}.json").read_text(encoding="utf-8"))


def structure_of(graph):
    lines = [f"`{a}` {sign} `{b}`" for key, sign in (("directed", "->"), ("bidirected", "<->")) for a, b in graph[key]]
    lines.append(f"latent {', '.join(f'`{node}`' for node in graph['nodes'])}")
    return Structure.of(fairspec.parse("causal {\n" + "\n".join(lines) + "\n}").graph)


def listed(nodes):
    return [nodes] if isinstance(nodes, str) else nodes


def test_all_published_answers(dagitty):
    graphs, answers = dagitty("graphs"), dagitty("dseparation")
    assert len(answers) == 37
    for each in answers:
        structure, question = structure_of(graphs[each["graph"]]), [listed(each[key]) for key in ("x", "y", "given")]
        kept = [node for nodes in question for node in nodes]
        assert structure.is_separated(*question) == each["d_separated"], each
        assert structure.projection(kept).is_separated(*question) == each["d_separated"], each


def test_a_projection_keeps_each_minimal_independence_and_no_smaller_one(dagitty):
    graphs, count = dagitty("graphs"), 0
    for name, implied in dagitty("implications").items():
        structure = Structure(graphs[name]["nodes"], graphs[name]["directed"], graphs[name]["bidirected"])
        for each in implied:
            x, y, given = each["x"], each["y"], set(each["given"])
            projection = structure.projection([x, y, *given])
            assert projection.is_separated([x], [y], given), (name, each)
            assert not any(projection.is_separated([x], [y], given - {node}) for node in given), (name, each)
            count += 1
    assert count == 1622


@pytest.mark.parametrize(
    "line",
    [
        "a, b, score,c,  d, e, f -> g, h, i, j, k, l, m  # n, o, p, q, r, s, t",
        "é, b, c, d, e, fé, g, h, i, j, k, `l, m, n, o, p, q` <-> z",
        "latent a, b, c, d, e, f,\n g, h, i, j, k, l",
        "`x` -> y }\nprotected z { a, b, c, d, e, f, g,\n h",
        "a, b, c, latent, e, f, g -> z",
        "a, b, c, d, e, f, -> z",
    ],
)
def test_a_long_list_gives_the_tokens_and_errors_of_the_ordinary_lexer(line, monkeypatch):
    def parsed():
        document = parsing.parse_document(f"causal {{\n  {line}\n}}", "a.fair")
        lists = [side.spellings for each in document.statements for entry in each.nodes() for side in entry.nodes()]
        return lists, [list(each.leaves()) for each in document.statements], document.errors, document.comments

    quick = parsed()
    monkeypatch.setattr(parsing, "lex_folded", lambda *_: None)
    assert quick == parsed()
