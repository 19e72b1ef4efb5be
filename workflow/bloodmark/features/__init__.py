"""From collapsed reads to the matrix of k-mers or sequences."""
