"""`diff --base` follows specs that were moved, on real repositories."""

import json
import subprocess
from pathlib import Path

import pytest

REWRITTEN = (
    'spec "Lending, second edition"\n# Nothing here reads as it did.\nprotected sex\ndecision d\n'
    'metric chosen = (tp + fp) / n\nrequire parity(chosen) within 50% because "agreed with the board"\noutcome y\n'
)
UNRELATED = "protected age\ndecision hired favorable\nrequire four_fifths\n"


def spec(tolerance):
    return f"protected sex\noutcome y\ndecision d\nrequire demographic_parity within {tolerance}\n"


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=test", "-c", "user.email=test@example.com", *arguments], check=True)


def write(files):
    """A file with no text is deleted."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8") if text else Path(name).unlink()


@pytest.fixture
def start(tmp_path, monkeypatch):
    def committed(files):
        monkeypatch.chdir(tmp_path)
        write(files)
        for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "start"], ["tag", "base"]):
            git(*arguments)

    return committed


@pytest.fixture
def diff(fairspec_command):
    def run(*paths):
        result = fairspec_command("diff", "--base", "base", *paths, "--format", "json")
        files = json.loads(result.stdout)["files"]
        return result.exit_code, [f"{each['old']} {each['new']} {each['verdict']}" for each in files]

    return run


@pytest.mark.parametrize("path", ["new.fair", "."])
@pytest.mark.parametrize("steps", [0, 1, 2], ids=["unstaged", "staged", "committed"])
@pytest.mark.parametrize(
    ("text", "code", "verdict"),
    [(spec(0.05), 0, "equivalent"), (spec(0.5), 1, "weaker"), (REWRITTEN, 1, "weaker")],
    ids=["same", "loosened", "rewritten"],
)
def test_a_moved_spec_is_compared_with_what_it_was(start, diff, path, steps, text, code, verdict):
    start({"old.fair": spec(0.05)})
    write({"old.fair": None, "new.fair": text})
    for arguments in (["add", "-A"], ["commit", "-qm", "move"])[:steps]:
        git(*arguments)
    assert diff(path) == (code, [f"old.fair new.fair {verdict}"])


def test_a_moved_folder_pairs_by_name_and_reads_imports_from_where_they_were(start, diff, monkeypatch):
    start({"was/a.fair": spec(0.05), "was/b.fair": spec(0.5), "was/c.fair": 'import "a.fair"\n'})
    git("mv", "was", "now")
    assert diff("now/b.fair") == (0, ["was/b.fair now/b.fair equivalent"])
    write({"now/a.fair": spec(0.5), "now/b.fair": spec(0.05)})
    pairs = ["was/a.fair now/a.fair weaker", "was/b.fair now/b.fair stricter", "was/c.fair now/c.fair weaker"]
    assert diff("now") == diff(".") == (1, pairs)
    monkeypatch.chdir("now")
    assert "../was/c.fair c.fair weaker" in diff("c.fair")[1]


def test_a_spec_cannot_pass_as_the_successor_of_a_looser_one(start, diff):
    start({"strict.fair": spec(0.05), "loose.fair": spec(0.5)})
    write({"strict.fair": None, "loose.fair": None, "new.fair": spec(0.5)})
    assert diff("new.fair") == (1, ["loose.fair new.fair equivalent", "strict.fair None weaker"])
    write({"other.fair": spec(0.5)})
    code, pairs = diff("new.fair")
    assert code == 1 and any(pair.startswith("strict.fair") and pair.endswith("weaker") for pair in pairs)


@pytest.mark.parametrize(("text", "path"), [(spec(0.5), "new.fair"), (spec(0.5), "."), (REWRITTEN, "new.fair")])
def test_a_copy_in_an_archive_hides_nothing(start, diff, text, path):
    start({"old.fair": spec(0.05)})
    write({"old.fair": None, "archive/old.fair": spec(0.05), "new.fair": text})
    code, pairs = diff(path)
    assert code == 1 and "old.fair new.fair weaker" in pairs


def test_a_move_over_another_spec_shows_what_is_gone(start, diff):
    start({"old.fair": spec(0.05) + "require accuracy >= 0.7\n", "new.fair": spec(0.5)})
    git("mv", "--force", "old.fair", "new.fair")
    write({"new.fair": spec(0.5) + "require accuracy >= 0.7\n"})
    assert diff("new.fair") == (1, ["new.fair new.fair stricter", "old.fair None weaker"])


def test_an_unrelated_spec_beside_a_move_is_only_added(start, diff):
    start({"old.fair": spec(0.05)})
    write({"old.fair": None, "new.fair": spec(0.05), "hiring.fair": UNRELATED})
    assert diff(".") == (0, ["None hiring.fair stricter", "old.fair new.fair equivalent"])


def test_a_deletion_elsewhere_is_nothing_to_a_spec_that_stayed(start, diff):
    start({"kept.fair": spec(0.05), "hiring.fair": UNRELATED})
    write({"hiring.fair": None, "kept.fair": spec(0.01)})
    assert diff("kept.fair") == (0, ["kept.fair kept.fair stricter"])


def test_a_spec_that_git_only_stopped_tracking_is_not_gone(start, diff):
    start({"old.fair": spec(0.05)})
    git("rm", "-q", "--cached", "old.fair")
    write({"new.fair": spec(0.5)})
    assert diff("new.fair") == (0, ["None new.fair stricter"])


def test_the_user_is_told_why_another_file_is_shown(start, fairspec_command):
    start({"old.fair": spec(0.05)})
    write({"old.fair": None, "new.fair": spec(0.5)})
    result = fairspec_command("diff", "--base", "base", Path("new.fair").absolute())
    assert "`old.fair` is gone since base" in result.stderr
    assert result.stdout.startswith(f"old.fair -> {Path('new.fair').absolute()}: weaker")
