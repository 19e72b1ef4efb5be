"""Functional trees, alone and boosted."""
