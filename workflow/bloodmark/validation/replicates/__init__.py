"""The search for samples that are near copies of each other."""
