"""From each fold's feature importances to named biomarkers, panels and signatures."""
