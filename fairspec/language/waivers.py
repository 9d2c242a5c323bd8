"""`allow` statements, applied to findings."""

from collections.abc import Collection, Iterable

from fairspec.diagnostics import Diagnostic, diagnose
from fairspec.model.spec import Spec, Waiver


def apply_waivers(spec: Spec, diagnostics: Iterable[Diagnostic], looked_for: Collection[str]) -> list[Diagnostic]:
    """A waived finding becomes a note under `waived`. A waiver is idle only if its rule was `looked_for` in vain."""
    waivers = {waiver.rule: waiver for waiver in spec.waivers}
    found = list(diagnostics)
    drawn = {diagnostic.rule for diagnostic in found}
    for waiver in spec.waivers:
        # An imported policy's waiver may be idle here and needed by another importer.
        if waiver.rule in looked_for and waiver.rule not in drawn and waiver.span.path == spec.path:
            found.append(
                diagnose("unused-allow", f"there is no `{waiver.rule}` to waive", waiver.span, help="remove this line")
            )
    return [_waived(each, waivers[each.rule]) if each.rule in waivers else each for each in found]


def _waived(diagnostic: Diagnostic, waiver: Waiver) -> Diagnostic:
    return diagnose("waived", f"{diagnostic.rule}: {diagnostic.message}", waiver.span, why=waiver.because)
