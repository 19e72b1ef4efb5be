"""Files and values as people write them: rows of text, numbers, missing values and alleles."""
