"""Splits, the fold loop, tuning and scores."""
