# Snakemake applies this to every run, through the `profiles` link beside the Snakefile.
# A killed run's half-written files are made again.
rerun-incomplete: true
# The default solves an integer program for each batch of jobs, which takes longer than many jobs do.
scheduler: greedy
