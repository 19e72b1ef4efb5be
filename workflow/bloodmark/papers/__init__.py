"""Figures that set analyses beside each other, and beside published values."""
