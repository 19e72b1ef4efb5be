"""From table files to a dataset."""
