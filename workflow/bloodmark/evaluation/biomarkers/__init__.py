"""From each fold's importances to named biomarkers and the smallest panel."""
