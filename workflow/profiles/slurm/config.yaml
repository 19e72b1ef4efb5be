# SLURM, through Snakemake's executor plugin. docs/clusters.md explains how to adapt it.
executor: slurm
jobs: 100
# The most cores for one submission. A group's jobs share them.
cores: 4
local-cores: 4
# Each retry doubles the job's memory and time.
retries: 2
latency-wait: 60
# default-resources:
#   slurm_account: ACCOUNT
#   slurm_partition: PARTITION
