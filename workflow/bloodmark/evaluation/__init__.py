"""Splits, the fold loop, metrics, the audit and biomarkers."""
