"""Seeded, simulated cohorts."""
