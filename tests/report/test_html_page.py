import hashlib
import pickle
import re
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest

import fairspec
from fairspec.diagnostics import diagnose

EXAMPLES = Path(__file__).parents[2] / "examples"
AUDIT, COUNTS = EXAMPLES / "compas/audit.fair", EXAMPLES / "compas/counts.csv"


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.pieces, self.drawn = [], [], []
        self.feed(html if isinstance(html, str) else html.read_text(encoding="utf-8"))
        self.text = " ".join(" ".join(self.pieces).split())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)

    def handle_data(self, data):
        if self.lasttag != "style":
            self.pieces.append(data)
        if self.lasttag == "text":
            self.drawn.append(data)


def test_compas_page_has_the_published_figures_and_the_hashes():
    text = Page(fairspec.evaluate(AUDIT, COUNTS).to_html()).text
    assert text.index("Not met") < text.index("not a finding of legal compliance") < text.index("Requirements")
    assert f"{349 / 1488:.1%} for White and {805 / 1795:.1%} for Black, a gap of 21.4 points" in text
    assert "must be at most 5 points" in text
    for part in (fairspec.__version__, *(hashlib.sha256(each.read_bytes()).hexdigest() for each in (AUDIT, COUNTS))):
        assert part in text


@pytest.mark.parametrize(
    ("requirement", "sentence"),
    [
        ("0.9 < accuracy", "It must be above 90%"),
        ("four_fifths", "The ratio must be at least 0.8"),
        ("selection_rate <= base_rate", f"It must be at most {100 * 2867 / 6150:.4f}%"),
        ("selection_rate <= 0.4923", "is 49.24% for everyone. It must be at most 49.23%"),
    ],
)
def test_limit_is_stated_the_right_way_round(requirement, sentence):
    head = "protected race\noutcome reoffended\ndecision high_risk adverse\nweight defendants\n"
    assert sentence in Page(fairspec.evaluate(fairspec.parse(f"{head}require {requirement}"), COUNTS).to_html()).text


def test_users_text_stays_text_and_no_row_is_shown(loans):
    html = fairspec.evaluate(*loans(3)).to_html()
    page = Page(html)
    assert not {"script", "i", "img", "iframe"} & set(page.tags)
    assert "$x$" in page.drawn
    assert "<script>alert(1)</script>" in page.text
    assert "<b>errors</b> should fall alike" in page.text
    assert "person-" not in html
    assert "http" not in html.replace("http-equiv", "")


def test_many_groups_are_cut_short_and_the_worst_kept(loans):
    result = fairspec.evaluate(*loans(300, each=30))
    page = Page(result.to_html())
    assert "Of 300 groups, only the lowest, the highest and the worst" in page.text
    assert "Only 40 of 300 groups" in page.text
    assert "not shown for more than 50 groups" in page.text
    assert {each.group["region"] for each in result.requirements[0].worst} <= set(page.drawn)
    assert page.tags.count("tr") < 50 * page.tags.count("table") <= 100


def test_calibration_matches_pandas(loans):
    spec, data = loans(3, each=200)
    curves, count = fairspec.evaluate(spec, data)._evidence.calibration(8)
    rows = pd.read_csv(data).query("region == '$x$'")
    expected = rows.groupby((rows.risk * 1000).round() // 100).agg(
        score=("risk", "mean"), rate=("repaid", "mean"), n=("risk", "size")
    )
    (curve,) = (each for each in curves if each.scope == (("region", "$x$"),))
    assert count == 3
    assert [each.score for each in curve.points] == pytest.approx(list(expected.query("n >= 5").score))
    assert [each.rate for each in curve.points] == pytest.approx(list(expected.query("n >= 5").rate))


def test_another_process_writes_the_same_bytes(loans, tmp_path):
    spec, data = loans(3)
    subprocess.run([sys.executable, "-m", "fairspec", "eval", spec, data, "--html", tmp_path / "a.html"], check=False)
    assert (tmp_path / "a.html").read_bytes() == fairspec.evaluate(spec, data).to_html().encode()


def test_a_changed_file_is_not_hashed(loans):
    spec, data = loans(2)
    result = fairspec.evaluate(spec, data)
    data.write_text("other")
    html = result.to_html()
    assert hashlib.sha256(b"other").hexdigest() not in html
    assert "has since changed" in html


def test_a_result_survives_pickling():
    result = fairspec.evaluate(AUDIT, COUNTS)
    assert pickle.loads(pickle.dumps(result))._repr_html_() == result._repr_html_()


def test_standard_input(loans, fairspec_command, tmp_path):
    spec, data = loans(2)
    assert fairspec_command("eval", spec, "-", "--html", tmp_path / "a.html", input=data.read_text()).exit_code == 1
    assert "cannot be read a second time" in Page(tmp_path / "a.html").text


def test_frontier_is_shown_with_its_cautions(loans):
    spec, data = loans(2)
    for html in (fairspec.evaluate(spec, data).to_html(), fairspec.tradeoff(spec, data)._repr_html_()):
        page = Page(html)
        assert "a threshold for each group" in page.drawn
        assert "in-sample" in page.text
        assert "unlawful" in page.text


def test_limit_without_data_is_drawn_only_where_it_has_a_price():
    assert "the spec alone sets no price" in Page(fairspec.check(AUDIT).to_html()).text
    parity = fairspec.parse(AUDIT.read_text().replace("equalized_odds", "demographic_parity"))
    assert "the limit for any predictor" in Page(fairspec.check(parity).to_html()).drawn


def test_a_broken_frontier_keeps_the_page(loans, monkeypatch):
    def refuse(*_, **__):
        raise fairspec.DataError(diagnose("limit", "there are too many scores"))

    monkeypatch.setattr("fairspec.optimize.run.tradeoff", refuse)
    text = Page(fairspec.evaluate(*loans(2)).to_html()).text
    assert "Not met" in text
    assert "could not be worked out here" in text


def test_a_bug_in_the_frontier_is_not_hidden(loans, monkeypatch):
    monkeypatch.setattr("fairspec.optimize.run.tradeoff", lambda *_, **__: 1 / 0)
    result = fairspec.evaluate(*loans(2))
    assert "Not met" in result._repr_html_()
    with pytest.raises(ZeroDivisionError):
        result.to_html()


def test_inputs_and_other_files_are_never_overwritten(loans, fairspec_command, tmp_path):
    spec, data = loans(2)
    (other := tmp_path / "other.csv").write_text("kept")
    (link := tmp_path / "link.html").symlink_to(data)
    for target in (spec, data, other, link):
        before = target.read_bytes()
        for arguments in (("eval", spec, data), ("check", spec)):
            assert fairspec_command(*arguments, "--html", target).exit_code == 2
            assert target.read_bytes() == before


def test_several_files_share_a_page_that_quotes_no_bad_row(loans, fairspec_command, tmp_path):
    spec, data = loans(2)
    (bad := tmp_path / "bad.csv").write_text("region,risk,repaid\na,secret,1\n")
    assert fairspec_command("eval", spec, data, bad, "--html", tmp_path / "a.html").exit_code == 2
    text = Page(tmp_path / "a.html").text
    assert "2 of 2 files did not pass" in text
    assert "Could not run" in text
    assert "secret" not in text


def test_every_example_has_a_section(fairspec_command, tmp_path):
    assert fairspec_command("check", EXAMPLES, "--html", tmp_path / "a.html").exit_code == 1
    page = Page(tmp_path / "a.html")
    assert page.tags.count("article") == len(list(EXAMPLES.rglob("*.fair")))
    assert "Part of the conflict Equalized odds" in page.text
    assert "(unfair)" in page.text


def test_notebook_styles_stay_inside_the_display(loans):
    spec, data = loans(2)
    for result in (fairspec.evaluate(spec, data), fairspec.check(spec)):
        (sheet,) = re.findall(r"<style.*?>(.*?)</style>", result._repr_html_(), flags=re.DOTALL)
        selectors = [each.strip() for rule in re.findall(r"([^{}]+)\{", sheet) for each in rule.split(",")]
        assert selectors
        assert [each for each in selectors if not each.startswith((".fairspec", "@media"))] == []


def test_a_diff_has_a_display():
    page = Page(fairspec.diff(AUDIT, EXAMPLES / "compas/northpointe.fair")._repr_html_())
    assert "No longer required: require equalized_odds within 5%" in page.text
    assert "False positive rate" in page.text
