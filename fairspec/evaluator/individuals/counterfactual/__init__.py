"""Counterfactual fairness on data (Kusner, Loftus, Russell and Silva, 2017)."""

from fairspec.evaluator.individuals.counterfactual.judging import audit

__all__ = ["audit"]
