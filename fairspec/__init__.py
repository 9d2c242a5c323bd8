"""Say what fair means for a decision system, prove that the demands can hold together, and test data against them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from fairspec.api.checking import CheckResult as CheckResult
    from fairspec.api.checking import check as check
    from fairspec.api.comparing import DiffResult as DiffResult
    from fairspec.api.comparing import diff as diff
    from fairspec.api.counterfactuals import FairInputs as FairInputs
    from fairspec.api.counterfactuals import counterfactuals as counterfactuals
    from fairspec.api.counterfactuals import fair_inputs as fair_inputs
    from fairspec.api.evaluating import EvalResult as EvalResult
    from fairspec.api.evaluating import evaluate as evaluate
    from fairspec.api.frontier import TradeoffResult as TradeoffResult
    from fairspec.api.frontier import tradeoff as tradeoff
    from fairspec.api.results import VerdictError as VerdictError
    from fairspec.api.scorer import scorer as scorer
    from fairspec.diagnostics import DataError as DataError
    from fairspec.diagnostics import Diagnostic as Diagnostic
    from fairspec.diagnostics import FairspecError as FairspecError
    from fairspec.diagnostics import SpecError as SpecError
    from fairspec.evaluator.individuals.monitor import Monitor as Monitor
    from fairspec.language.loading import load as load
    from fairspec.language.loading import parse as parse
    from fairspec.model.spec import Spec as Spec

__version__ = "0.1.0"

# Each name is imported on first use, so that a command loads only the libraries that it needs.
_HOMES = {
    "CheckResult": "api.checking",
    "check": "api.checking",
    "DiffResult": "api.comparing",
    "diff": "api.comparing",
    "FairInputs": "api.counterfactuals",
    "counterfactuals": "api.counterfactuals",
    "fair_inputs": "api.counterfactuals",
    "EvalResult": "api.evaluating",
    "evaluate": "api.evaluating",
    "TradeoffResult": "api.frontier",
    "tradeoff": "api.frontier",
    "VerdictError": "api.results",
    "scorer": "api.scorer",
    "Monitor": "evaluator.individuals.monitor",
    "DataError": "diagnostics",
    "Diagnostic": "diagnostics",
    "FairspecError": "diagnostics",
    "SpecError": "diagnostics",
    "load": "language.loading",
    "parse": "language.loading",
    "Spec": "model.spec",
}
__all__ = list(_HOMES)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'fairspec' has no attribute {name!r}")
        return getattr(import_module(f"fairspec.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
