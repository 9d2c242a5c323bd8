"""Criteria about individuals, which need rows and often the model."""
