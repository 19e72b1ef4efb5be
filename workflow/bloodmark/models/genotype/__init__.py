"""Models that take HLA and KIR types as categories."""
