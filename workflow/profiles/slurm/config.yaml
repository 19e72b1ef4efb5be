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
# Jobs that take seconds share a submission. No path between two jobs of a group may pass through a job outside it.
groups:
  collapse_reads: samples
  stage_reads: samples
  fastqc_before: samples
  trimmomatic: samples
  fastqc_after: samples
  convert_reads: samples
  seqkit: samples
  make_splits: splits
  cross_validate: folds
  fit_final: models
  score: scores
  gather_folds: tables
  describe: sections
# How many unconnected jobs, or chains of them, go in one.
group-components:
  samples: 16
  splits: 16
  folds: 4
  models: 4
  scores: 16
  tables: 32
  sections: 8
