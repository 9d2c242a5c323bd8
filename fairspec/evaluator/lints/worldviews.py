"""The warnings that `check` gives about a spec's worldview. A pass on a criterion that does not suit it says little."""

from fairspec.diagnostics import Diagnostic
from fairspec.model.spec import Spec


def worldview_warnings(spec: Spec) -> list[Diagnostic]:
    if not (spec.worldviews and spec.requirements):
        return []
    from fairspec.checker.run import review_worldviews  # It loads the solver.

    return [each for each in review_worldviews(spec) if each.severity == "warning"]
