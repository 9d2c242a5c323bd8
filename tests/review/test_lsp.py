"""The language server, through a real client over standard input and output."""

import asyncio
import json
import multiprocessing
import re
import subprocess
import sys
from pathlib import Path

import pytest
import pytest_asyncio
from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import ClientServerConfig

import fairspec
from fairspec.language.syntax.formatter import format_text
from fairspec.lsp.verdicts import Checks
from fairspec.report.reference import entry

ROOT = Path(__file__).parents[2]
BASE = """\
protected race { Black, White } reference White
outcome repaid
decision approved favorable
worldview wysiwyg
base_rates race { Black: 0.4, White: 0.6 }
"""
GOOD = BASE + "require equal_opportunity\n"
CONFLICT = BASE + "require equalized_odds\nrequire predictive_parity\n"
SLOW = (ROOT / "benchmarks/scale/groups_200_c.fair").read_text(encoding="utf-8")
with_editor = pytest.mark.asyncio(loop_scope="module")


class Editor:
    def __init__(self, client, folder):
        self.client, self.folder, self.versions = client, folder, {}

    def uri(self, name="a.fair"):
        return (self.folder / name).as_uri()

    def type(self, text, name="a.fair"):
        uri, version = self.uri(name), self.versions.get(name, 0) + 1
        self.versions[name] = version
        if version == 1:
            document = types.TextDocumentItem(uri, "fairspec", version, text)
            self.client.text_document_did_open(types.DidOpenTextDocumentParams(document))
        else:
            change = types.TextDocumentContentChangeWholeDocument(text)
            document = types.VersionedTextDocumentIdentifier(version, uri)
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))

    def close(self, name):
        del self.versions[name]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.document(name)))

    def document(self, name="a.fair"):
        return types.TextDocumentIdentifier(self.uri(name))

    def verdicts(self, name="a.fair"):
        start = f"{self.folder / name}: "
        return [each.message.removeprefix(start) for each in self.client.log_messages if each.message.startswith(start)]

    async def verdict(self, number=1, name="a.fair"):
        async with asyncio.timeout(90):
            while len(self.verdicts(name)) < number:
                await asyncio.sleep(0.01)
        return self.verdicts(name)[number - 1]

    async def shown(self, name="a.fair"):
        await self.fixes(0, name)  # Messages are answered in order, so the errors have come by now.
        return list(self.client.diagnostics[self.uri(name)])

    async def fixes(self, line, name="a.fair"):
        place = types.Range(types.Position(line, 0), types.Position(line, 0))
        params = types.CodeActionParams(self.document(name), place, types.CodeActionContext([]))
        return await self.client.text_document_code_action_async(params)

    async def ask(self, request, marked):
        """`§` marks the cursor."""
        lines = marked.partition("§")[0].split("\n")
        self.type(marked.replace("§", ""))
        position = types.Position(len(lines) - 1, len(lines[-1].encode("utf-16-le")) // 2)
        params = getattr(types, f"{request.title()}Params")(text_document=self.document(), position=position)
        return await getattr(self.client, f"text_document_{request}_async")(params)


def applied(text, edits, codec="utf-16-le"):
    unit, lines = len("a".encode(codec)), [line.encode(codec) for line in re.split(r"(?<=\n)", text)]
    data = b"".join(lines)
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        start, end = (
            sum(map(len, lines[: at.line])) + unit * at.character for at in (edit.range.start, edit.range.end)
        )
        data = data[:start] + edit.new_text.encode(codec) + data[end:]
    return data.decode(codec)


async def started(encoding="utf-16"):
    client = await ClientServerConfig([str(Path(sys.executable).with_name("fairspec")), "lsp"]).start()
    general = types.GeneralClientCapabilities(position_encodings=[encoding])
    markdown = types.ClientCompletionItemOptions(documentation_format=[types.MarkupKind.Markdown])
    documents = types.TextDocumentClientCapabilities(completion=types.CompletionClientCapabilities(None, markdown))
    await client.initialize_session(
        types.InitializeParams(types.ClientCapabilities(general=general, text_document=documents))
    )
    return client


async def stop(client):
    await client.shutdown_session()
    await client.stop()


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client():
    client = await started()
    yield client
    await stop(client)


@pytest_asyncio.fixture(loop_scope="module")
async def editor(client, tmp_path):
    editor = Editor(client, tmp_path / "my spécs")
    editor.folder.mkdir()
    yield editor
    for name in list(editor.versions):
        editor.close(name)
    assert not client.messages


@with_editor
async def test_a_conflict_is_shown_and_one_edit_mends_it(editor):
    editor.type(CONFLICT)
    assert await editor.verdict() == "degenerate"
    [shown] = await editor.shown()
    assert (shown.code, shown.range.start.line) == ("degenerate", 5)
    assert {each.location.range.start.line for each in shown.related_information} == {4, 6}
    [fix] = await editor.fixes(6)
    assert not fix.is_preferred and len(fix.edit.changes[editor.uri()]) == 2
    assert not await editor.fixes(1)
    editor.type(applied(CONFLICT, fix.edit.changes[editor.uri()]))
    assert await editor.verdict(2) == "satisfiable"


@with_editor
async def test_alternatives_are_separate_fixes(editor):
    text = BASE.replace(" favorable", "") + "require four_fifths\n"
    editor.type(text)
    mended = [applied(text, fix.edit.changes[editor.uri()]).split("\n")[2] for fix in await editor.fixes(5)]
    assert mended == ["decision approved favorable", "decision approved adverse"]


@with_editor
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
async def test_places_are_in_the_clients_units(tmp_path, encoding):
    editor = Editor(await started(encoding), tmp_path)
    text = '\ufeffrequire equal_opportunity because "😀é\u2028" across rase\r\n' + BASE
    editor.type(text)
    [fix] = await editor.fixes(0)
    await stop(editor.client)
    codec = encoding if encoding == "utf-8" else f"{encoding}-le"
    assert fix.is_preferred and applied(text, fix.edit.changes[editor.uri()], codec) == text.replace("rase", "race")


@with_editor
async def test_a_slow_run_blocks_nothing_and_is_dropped(editor):
    editor.type(GOOD)
    await editor.verdict()
    editor.type(SLOW)
    await editor.shown()
    editor.type(BASE + "require\n")
    assert [each.code for each in await editor.shown()] == ["syntax"]
    editor.type(SLOW, "slow.fair")
    editor.type(CONFLICT)
    assert await editor.verdict(2) == "degenerate"
    assert editor.verdicts() == ["satisfiable", "degenerate"] and not editor.verdicts("slow.fair")


@with_editor
@pytest.mark.parametrize("crashes", [False, True])
async def test_a_stale_worker_is_ended_and_a_dead_one_gives_no_verdict(monkeypatch, crashes):
    monkeypatch.setenv("PYTHONSAFEPATH", "1")  # So that it is unset afterwards.
    heard, others = asyncio.Queue(), set(multiprocessing.active_children())
    verdicts = Checks(lambda uri, report, is_last: is_last and heard.put_nowait(getattr(report, "verdict", None)))
    running = asyncio.create_task(verdicts.run())
    async with asyncio.timeout(90):
        verdicts.request("a", fairspec.parse(GOOD))
        assert await heard.get() == "satisfiable"
        [worker] = set(multiprocessing.active_children()) - others
        verdicts.request("a", fairspec.parse(SLOW))
        await asyncio.sleep(0.02)
        if crashes:
            worker.kill()
            assert await heard.get() is None
        verdicts.request("a", fairspec.parse(CONFLICT))
        assert await heard.get() == "degenerate"
    running.cancel()
    assert not worker.is_alive()


@with_editor
async def test_a_run_that_gave_way_is_taken_up_again(editor):
    editor.type(CONFLICT)
    editor.type(GOOD, "b.fair")
    assert (await editor.verdict(), await editor.verdict(name="b.fair")) == ("degenerate", "satisfiable")


@with_editor
async def test_an_importer_follows_its_policy_saved_or_not(editor):
    editor.type('# ours\nimport "policy.fair"\n')
    assert [each.code for each in await editor.shown()] == ["import"]
    (editor.folder / "policy.fair").write_text(GOOD)
    created = types.FileEvent(editor.uri("policy.fair"), types.FileChangeType.Created)
    editor.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams([created]))
    assert await editor.verdict() == "satisfiable"
    editor.type(CONFLICT, "policy.fair")
    assert await editor.verdict(2) == "degenerate"
    [shown] = await editor.shown()
    assert shown.range.start == types.Position(1, 7) and shown.message.startswith("in policy.fair: ")
    assert {each.location.uri for each in shown.related_information} == {editor.uri("policy.fair")}
    [fix] = await editor.fixes(1)
    assert list(fix.edit.changes) == [editor.uri("policy.fair")] and "policy.fair" in fix.title
    editor.close("policy.fair")
    assert await editor.verdict(3) == "satisfiable"


@with_editor
async def test_an_error_two_imports_away_shows_on_the_import_that_leads_there(editor):
    (editor.folder / "fine.fair").write_text("protected age\n")
    (editor.folder / "near.fair").write_text('import "far.fair"\n')
    (editor.folder / "far.fair").write_text(BASE + "require ,\n")
    editor.type('import "fine.fair"\nimport "near.fair"\n')
    [shown] = await editor.shown()
    assert (shown.range.start.line, shown.related_information[0].location.uri) == (1, editor.uri("far.fair"))


@with_editor
@pytest.mark.parametrize(
    ("line", "offered", "withheld"),
    [
        ("req§", "require protected", "across tpr"),
        ("require equal§", "equalized_odds tpr cost", "race require"),
        ("require parity(§)", "tpr cost", "equalized_odds"),
        ("require calibration across race §", "within because", "ratio allowing across"),
        ("require equalized_odds across §", "race sex", "repaid tpr"),
        ("require fpr[race = §] < 0.2", "Black White", "F tpr"),
        ("where sex in { F, §", "M", "Black"),
        ("shares race * sex {\n  Black ! F\n  Black * §\n}", "F M", "White"),
        ("protected age { young < 25, old = * } reference §", "young old", "F"),
        ("causal {\n  latent skill\n  race -> sk§\n}", "skill approved", "sk tpr"),
        ("allow missing-w§", "missing-worldview degenerate", "syntax"),
        ("worldview §", "wysiwyg", "wae"),
        ('import "§"', "fairspec:four_fifths", "require"),
        pytest.param(f'import "{"x" * 5000}/§"', "fairspec:four_fifths", "require", id="no such folder"),
    ],
)
async def test_completion_in_a_file_with_errors(editor, line, offered, withheld):
    text = f"{BASE}oops (\nprotected sex {{ F, M }}\nmetric cost = fp / n\n{line}\nreport !\n"
    labels = {item.label for item in await editor.ask("completion", text)}
    assert set(offered.split()) <= labels and labels.isdisjoint(withheld.split())


@with_editor
async def test_completion_replaces_what_was_typed_and_leaves_prose_alone(editor):
    text = BASE + 'require equalized_odds because "😀" across ra'
    [item] = await editor.ask("completion", text + "§")
    assert applied(text, [item.text_edit]) == text + "ce"
    assert not await editor.ask("completion", BASE + "# req§")
    assert not await editor.ask("completion", BASE + 'spec "req§"')


@with_editor
async def test_hover(editor):
    async def hovered(line):
        found = await editor.ask("hover", BASE + line)
        return found and found.contents.value

    assert await hovered("require equal§ized_odds") == entry("equalized_odds")
    assert await hovered('allow missing-wor§ldview because "x"') == entry("missing-worldview")
    assert "protected race { Black, White }" in await hovered('require tpr > 0 because "😀😀😀😀😀😀" across r§ace')
    assert await hovered("where acc§uracy > 1") is None


@with_editor
async def test_definitions_across_imports(editor):
    (editor.folder / "policy.fair").write_text(BASE)
    for line, place in [("require fpr[race = Wh§ite] < 0.2", (0, 24)), ("outcome rep§aid = paid", (1, 8))]:
        found = await editor.ask("definition", f'import "policy.fair"\n{line}')
        assert (found.uri, found.range.start) == (editor.uri("policy.fair"), types.Position(*place))
    assert (await editor.ask("definition", 'import "pol§icy.fair"')).uri == editor.uri("policy.fair")
    name = fairspec.parse('import "fairspec:nyc_ll144"').attributes[0].name
    found = await editor.ask("definition", f'import "fairspec:nyc_ll144"\nreport n across §{name}')
    assert Path(to_fs_path(found.uri)).read_text().split("\n")[found.range.start.line].startswith(f"protected {name}")


@with_editor
async def test_formatting(editor):
    params = types.DocumentFormattingParams(editor.document(), types.FormattingOptions(2, True))
    untidy = GOOD.replace(" ", "  ") + "# 😀"
    editor.type(untidy)
    assert applied(untidy, await editor.client.text_document_formatting_async(params)) == format_text(untidy, "a.fair")
    editor.type(untidy + "\nrequire")
    assert await editor.client.text_document_formatting_async(params) is None


def test_a_missing_extra_is_named():
    program = "import sys; sys.modules['pygls'] = None; from fairspec.cli import main; main()"
    run = subprocess.run([sys.executable, "-c", program, "lsp"], capture_output=True, text=True, timeout=60)
    assert (run.returncode, run.stdout) == (2, "") and "fairspec-lang[lsp]" in run.stderr


@pytest.mark.parametrize(("requests", "status"), [(["initialize", "shutdown"], 0), (["initialize"], 1)])
def test_the_exit_status_says_whether_a_shutdown_came_first(requests, status):
    messages = [{"id": number, "method": method} for number, method in enumerate(requests)] + [{"method": "exit"}]
    messages[0]["params"] = {"capabilities": {}}
    bodies = [json.dumps({"jsonrpc": "2.0", **message}) for message in messages]
    sent = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies).encode()
    run = subprocess.run([sys.executable, "-m", "fairspec", "lsp"], input=sent, capture_output=True, timeout=60)
    assert (run.returncode, run.stderr) == (status, b"")


@with_editor
async def test_markdown_goes_only_where_the_client_takes_it(editor):
    """This client lists it for completion, and not for hover."""
    assert (await editor.ask("hover", BASE + "report t§pr")).contents.kind == types.MarkupKind.PlainText
    offered = await editor.ask("completion", BASE + "report §")
    assert {item.documentation.kind for item in offered if item.documentation} == {types.MarkupKind.Markdown}


@with_editor
async def test_the_verdict_comes_before_its_repair(editor):
    editor.type(CONFLICT, "early.fair")
    await editor.verdict(name="early.fair")
    heard = [each.message.partition("early.fair")[2] for each in editor.client.log_messages]
    assert list(filter(None, heard)) == [", so far: degenerate", ": degenerate"]
