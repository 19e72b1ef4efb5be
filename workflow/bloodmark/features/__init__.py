"""From collapsed reads to the matrix of k-mers, sequences or named molecules."""
