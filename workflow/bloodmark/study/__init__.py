"""The sample sheet, and the analyses that the config asks of it."""
