"""How people and programs write a missing value, in lower case."""

DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "missing", ".", "?", *DASHES]
)
