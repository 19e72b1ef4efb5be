"""Differential abundance: a test of each feature, which describes the cohort and never feeds a model."""
