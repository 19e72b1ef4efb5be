"""How people and programs write a missing value, and the heading of sample ids, in lower case."""

DASHES = ("-", "--", "\N{EN DASH}", "\N{EM DASH}")
MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "#na", "<na>", "nan", "null", "missing", ".", "?", *DASHES]
)
SAMPLE_HEADERS = frozenset(
    ["sample", "samples", "sample_id", "sample id", "sampleid", "sample_name", "sample name"]
)
