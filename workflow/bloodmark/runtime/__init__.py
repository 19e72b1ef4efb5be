"""How jobs are planned and run. Only this package knows Snakemake."""
