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
# Jobs that take seconds share a submission.
groups:
  collapse_reads: samples
  design: designs
  folds: folds
  final_model: models
  score: summaries
  audit_analysis: summaries
  qc_section: summaries
  describe_cohort: summaries
# How many unconnected jobs, or chains of them, go in one.
group-components:
  samples: 16
  designs: 16
  folds: 4
  models: 4
  summaries: 16
