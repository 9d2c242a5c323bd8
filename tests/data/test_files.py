"""Files as people really save them give the result of a clean one, or an error that names the cause."""

import subprocess
import sys

import pandas as pd
import pytest

from fairspec.data.options import ReadOptions
from fairspec.diagnostics import DataError
from fairspec.evaluator.run import evaluate
from fairspec.language.loading import parse

SPEC = "protected group\nscore risk\ndecision hired = risk >= 0.5\nrequire demographic_parity\nreport mean_score"
CLEAN = "group,risk\na,0.75\na,0.5\nb,0.25\nb,0.5\n"
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
FIGURES = [({}, 4, 0.75, 0.5), ({"group": "a"}, 2, 1, 0.625), ({"group": "b"}, 2, 0.5, 0.375)]


def figures(data, **options):
    groups = evaluate(parse(SPEC), data, ReadOptions(**options)).groups
    return [(g.group, g.n, g.metrics["selection_rate"].value, g.metrics["mean_score"].value) for g in groups]


def saved(folder, text, name="data.csv", encoding="utf-8"):
    (folder / name).write_bytes(text.encode(encoding))
    return folder / name


SAME = {
    "clean": CLEAN,
    "mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " , ").replace("group", "GROUP"),
    "European": EUROPEAN,
    "title": "Applications, 2026\n" + CLEAN,
    "title and gap": '"Applications\n2026";\n\n;\n' + EUROPEAN,
    "empty rows": CLEAN.replace("b,0.25", "\n,\n  \n,,,\nb,0.25") + ",\n",
    "empty row of the right width": CLEAN + ",\n",
    "quoted decimal commas": 'group,risk\na,"0,75"\na,"0,5"\nb,"0,25"\nb,"0,5"\n',
    "quotes after spaces": 'group, risk\na, "0.75"\na, "0.5"\nb, "0.25"\nb, "0.5"\n',
    "twins that agree": "group,risk,risk\na,0.75,.75\na,0.5,0.5\nb,0.25,0.250\nb,0.5,0.5\n",
    "exact name wins": "Group,group,risk\nx,a,0.75\nx,a,0.5\nx,b,0.25\nx,b,0.5\n",
    "footer": CLEAN + "\nApplicants by stage\nConfidential\n",
    "source note with commas": CLEAN + "Source: payroll, March, 2026\n(4 rows)\n",
    "row names": 'group,risk\n"1",a,0.75\n"2",a,0.5\n"3",b,0.25\n"4",b,0.5\n',
    "percentages": "group,risk\na,75%\na,50%\nb,25 %\nb,50%\n",
    "repeated header": CLEAN.replace("b,0.25", "group,risk\nb,0.25"),
    "line end in a field": 'group,note,risk\na,"x\ny",0.75\na,,0.5\nb,"""",0.25\nb,,0.5',
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_same_figures_as_the_clean_file(tmp_path, text):
    assert figures(saved(tmp_path, text)) == FIGURES


REFUSED = {
    "long row": (CLEAN + "b,0.5,1\n", "line 6 has 3 fields"),
    "short row": (CLEAN + "b\n", "line 6 has 1 field"),
    "open quote": (CLEAN + '"b,0.5\na,1\n', "line 6 has a quote"),
    "twins": ("group,group,risk\na,x,1\n", "`a` against `x`"),
    "no score": ("id,group,risk\n1,a,1\n2,,\n", "data row 2"),
    "rows above the header": ("kind,p\na,0.5\n" + CLEAN, "line 2 looks like a row"),
    "cut short after a gap": (CLEAN + "\nb\n", "line 7 has 1 field"),
    "text": (CLEAN + "b,high\n", "`high`, not a number"),
    "underscore": (CLEAN + "b,0_1\n", "`0_1`, not a number"),
    "infinity": (CLEAN + "b,inf\n", "`inf`, not a number"),
    "range": (CLEAN + "b,35\n", "`35`, outside"),
    "just out of range": (CLEAN + "b,1.00000000000000000001\n", "outside"),
    "thousands": ("group\trisk\na\t1,000\n", "decimals or thousands"),
    "both marks": (EUROPEAN + "b;0.5\n", "with a comma and numbers with a point"),
    "misnamed": (CLEAN.replace("risk", "risks"), "did you mean `risks`"),
    "header alone": ("group,risk\n", "no rows"),
    "empty": ("", "no rows"),
}


@pytest.mark.parametrize(("text", "cause"), REFUSED.values(), ids=REFUSED)
def test_refusal_names_the_cause(tmp_path, text, cause):
    with pytest.raises(DataError, match=cause):
        figures(saved(tmp_path, text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_other_encodings_are_named(tmp_path, encoding):
    path = saved(tmp_path, "Côte\n" + CLEAN, encoding=encoding)
    assert figures(path, encoding=encoding) == FIGURES
    with pytest.raises(DataError, match="--encoding"):
        figures(path)


@pytest.mark.parametrize("separator", [" ", ":", "'"])
def test_another_separator(tmp_path, separator):
    text = CLEAN.replace(",", "   " if separator == " " else separator)
    assert figures(saved(tmp_path, text), separator=separator) == FIGURES
    with pytest.raises(DataError, match="--separator"):
        figures(saved(tmp_path, text))


def test_late_foreign_byte(tmp_path):
    with pytest.raises(DataError, match="--encoding"):
        figures(saved(tmp_path, CLEAN + "a,1\n" * 9000 + "ô,1\n", encoding="cp1252"))


def test_file_without_a_header(tmp_path):
    assert figures(saved(tmp_path, CLEAN.replace("group,risk", "|stray")), skip=1, columns=("group", "risk")) == FIGURES


@pytest.mark.parametrize("name", ["it's.csv", "d[a]ta.csv", "*.csv"])
def test_a_name_is_never_a_pattern(tmp_path, name):
    saved(tmp_path, "group,risk\nc,1\n")
    assert figures(saved(tmp_path, CLEAN, name)) == FIGURES


@pytest.mark.parametrize("text_type", ["str", "object", "category", "string"])
@pytest.mark.parametrize("number_type", ["float64", "float32", "Float32", "object", "str", "category"])
def test_frames_and_parquet(tmp_path, text_type, number_type):
    frame = pd.read_csv(saved(tmp_path, CLEAN)).astype({"group": text_type, "risk": number_type})
    frame.to_parquet(tmp_path / "data.parquet")
    assert figures(frame) == figures(frame.set_index("group")) == figures(tmp_path / "data.parquet") == FIGURES


def test_float32_meets_its_threshold_exactly(tmp_path):
    frame = pd.DataFrame({"risk": [0.3, 0.7]}, dtype="float32")
    frame.to_parquet(tmp_path / "data.parquet")
    spec = parse(
        "score risk\ndecision d = risk > 0.3 and risk >= 0.7\nrequire selection_rate == 0.5\nrequire mean_score == 0.5"
    )
    assert evaluate(spec, frame).verdict == evaluate(spec, tmp_path / "data.parquet").verdict == "pass"


def test_damaged_parquet(tmp_path):
    with pytest.raises(DataError, match="not Parquet"):
        figures(saved(tmp_path, CLEAN, "data.parquet"))


def test_a_file_needs_no_pandas(tmp_path):
    program = (
        "import sys; from fairspec.evaluator.run import evaluate; from fairspec.language.loading import parse;"
        "evaluate(parse(sys.argv[1]), sys.argv[2]); print({'pandas', 'numpy'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", program, SPEC, saved(tmp_path, CLEAN)]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout == "set()\n"
