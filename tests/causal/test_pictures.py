"""`fairspec graph`."""

import shutil
import subprocess
from xml.etree import ElementTree

import pytest

import fairspec
from fairspec.api.graph import picture_of

AWKWARD = '<b>"a"</b> \\N &lt; %%'
SPEC = f"""protected sex {{ F, M }}
decision admitted
causal {{
  latent talent
  sex -> dept, letters, hobby
  dept, letters, talent, `{AWKWARD}` -> admitted
  sex <-> hobby
}}
require counterfactual_fairness allowing dept
"""


@pytest.fixture
def draw(tmp_path, fairspec_command):
    def drawn(text, *options):
        (tmp_path / "a.fair").write_text(text, encoding="utf-8")
        return fairspec_command("graph", tmp_path / "a.fair", *options)

    return drawn


def test_roles_and_only_the_unfair_path_are_marked():
    picture = picture_of(fairspec.parse(SPEC))
    names = {box.key: box.name for box in picture.boxes}
    roles = {box.name: box.roles for box in picture.boxes if box.roles}
    assert roles == {"sex": ("protected",), "dept": ("allowed",), "talent": ("latent",), "admitted": ("decision",)}
    unfair = {(names[arrow.start], names[arrow.end]) for arrow in picture.arrows if arrow.kind == "unfair"}
    assert unfair == {("sex", "letters"), ("letters", "admitted")}


def test_mermaid_keeps_a_name_as_text(draw):
    output = draw(SPEC).stdout
    assert '["#60;b#62;#34;a#34;#60;#47;b#62; #92;N #38;lt#59; #37;#37;"]' in output
    assert output.count("==>") == 2


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_graphviz_shows_a_name_as_written(draw):
    drawn = subprocess.run(["dot", "-Tsvg"], input=draw(SPEC, "--format", "dot").stdout_bytes, capture_output=True)
    assert AWKWARD in list(ElementTree.fromstring(drawn.stdout).itertext())


def test_a_spec_with_no_graph_is_refused(draw):
    result = draw("protected sex\n")
    assert result.exit_code == 2
    assert "there is no causal graph to draw" in result.stderr
