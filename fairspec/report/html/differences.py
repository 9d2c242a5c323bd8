"""What `diff` found, for a notebook."""

from fairspec.checker.diff.report import SpecDiff
from fairspec.report.checking import witness_rows
from fairspec.report.differences import MEANINGS, MOST_GROUPS, changed_lines, differences, name_of, place_of
from fairspec.report.html.page import Tone, fragment, section
from fairspec.report.html.premises import Table

_TONES: dict[int, Tone] = {0: "good", 1: "bad", 3: "doubt"}


def diff_fragment(file: SpecDiff) -> str:
    cards = []
    for title, each, caption in differences(file):
        table = None
        if each.predictor:
            header, *rows = witness_rows(each.predictor[:MOST_GROUPS])
            table = Table("", header, rows, caption)
        cards.append((title, [each.requirement.text], place_of(each.requirement, file), table))
    cards += [("Changed", changed_lines(each), each.note or "", None) for each in file.changes]
    cards += [("Not decided", [each.text], place_of(each, file), None) for each in file.undecided]
    tone, verdict = _TONES[file.exit_code()], file.verdict.capitalize()
    return fragment([section("diff.html", name_of(file), tone, verdict, meaning=MEANINGS[file.verdict], cards=cards)])
