"""The checks that say when a score should not be believed."""
