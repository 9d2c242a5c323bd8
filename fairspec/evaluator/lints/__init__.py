"""Warnings about data. None changes a verdict."""
