"""From accessions to verified files."""
