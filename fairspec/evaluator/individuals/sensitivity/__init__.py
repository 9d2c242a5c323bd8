"""Prediction sensitivity: as a requirement on a dataset, and as a monitor in deployment."""

from fairspec.evaluator.individuals.sensitivity.requirement import audit

__all__ = ["audit"]
