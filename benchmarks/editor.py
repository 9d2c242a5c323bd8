"""How long after an edit to a 50-line spec the editor has its diagnostics. Needs the `lsp` extra."""

import argparse
import asyncio
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from lsprotocol import types
from pygls.lsp.client import LanguageClient
from timing import FAIRSPEC, main, report

EDITS_PER_REPEAT = 4
HEAD = """\
# Who is offered a loan.
spec "Consumer loans"

protected race {
  Asian
  Black
  Hispanic
  White
} reference White
protected sex { F, M } reference M

outcome repaid = status == "paid" favorable
score points in 0..100
decision approved = points >= 60 favorable

where age >= 18
missing "?"
min_group 30
confidence 95%

worldview wysiwyg

# From last year's book.
base_rates race {
  Asian: 0.78
  Black: RATE
  Hispanic: 0.68
  White: 0.75
}
shares race {
  Asian: 10%
  Black: 15%
  Hispanic: 20%
  White: 55%
}

metric cost = (5 * fn + fp) / n

# What the board asked for.
assume accuracy <= 0.9
require accuracy >= 0.7

report selection_rate, tpr, fpr across race
report cost across race
report auc across sex

# What the auditors asked for.
"""
ENDINGS = {
    "satisfiable": "require four_fifths across race\nrequire equalized_odds across race within 0.05\n",
    "degenerate": "require predictive_parity across race\nrequire equalized_odds across race\n",
}


def spec(edit: int, verdict: str) -> str:
    """Each edit has its own base rate, so that no answer can be reused."""
    return HEAD.replace("RATE", f"0.{6001 + 7 * edit}") + ENDINGS[verdict] + "require fpr <= 0.4 across race\n"


async def median_wait(text_of: Callable[[int], str], expected: str, edits: int) -> float:
    """Milliseconds from an edit to the `expected` rule or verdict. Opening is not counted."""
    client, heard = LanguageClient("benchmark", "1"), asyncio.Queue[str]()

    @client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
    def on_diagnostics(params: types.PublishDiagnosticsParams) -> None:
        if any(each.code == "syntax" for each in params.diagnostics):
            heard.put_nowait("syntax")

    @client.feature(types.WINDOW_LOG_MESSAGE)
    def on_verdict(params: types.LogMessageParams) -> None:
        heard.put_nowait(params.message.split()[-1] if "so far" in params.message else "explained")

    await client.start_io(str(FAIRSPEC), "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    client.initialized(types.InitializedParams())
    uri, waits = (Path(tempfile.gettempdir()) / "loans.fair").as_uri(), []
    opened = types.TextDocumentItem(uri, "fairspec", 0, spec(0, "satisfiable"))
    client.text_document_did_open(types.DidOpenTextDocumentParams(opened))
    while await asyncio.wait_for(heard.get(), 60) != "explained":
        pass
    for edit in range(1, edits + 1):
        change = types.TextDocumentContentChangeWholeDocument(text_of(edit))
        start = time.perf_counter()
        client.text_document_did_change(
            types.DidChangeTextDocumentParams(types.VersionedTextDocumentIdentifier(edit, uri), [change])
        )
        if (answer := await asyncio.wait_for(heard.get(), 60)) != expected:
            raise RuntimeError(f"expected {expected}, and got {answer}")
        waits.append(1000 * (time.perf_counter() - start))
        if expected != "syntax":
            await asyncio.wait_for(heard.get(), 60)
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return statistics.median(waits)


def syntax(options: argparse.Namespace) -> bool:
    edits = options.repeats * EDITS_PER_REPEAT
    wait = asyncio.run(median_wait(lambda edit: spec(edit, "satisfiable").replace("<= 0.4", "<="), "syntax", edits))
    return report("edit to syntax error", wait, 50, " ms")


def verdict(options: argparse.Namespace) -> bool:
    met = []
    for expected in ENDINGS:
        texts = partial(spec, verdict=expected)
        wait = asyncio.run(median_wait(texts, expected, options.repeats * EDITS_PER_REPEAT))
        met.append(report(f"edit to {expected}", wait, 300, " ms"))
    return all(met)


if __name__ == "__main__":
    main(argparse.ArgumentParser(description=__doc__), {"syntax": syntax, "verdict": verdict})
