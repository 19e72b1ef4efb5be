"""From a biomarker study to a validated classifier, named biomarkers and a report."""
