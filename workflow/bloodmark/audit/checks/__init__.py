"""One check per file, each with its test, its message and its figure."""
