"""Table readers, and the preprocessing of each kind of data."""
