"""A small assay with a printed formula."""
