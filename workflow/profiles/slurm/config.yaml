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
  design: designs
  folds: folds
  final_model: models
  score: scores
  audit_analysis: sections
  describe_cohort: sections
  qc_section: sections
  fastqc_section: sections
  genotype_section: sections
  tree_section: sections
  tuning: sections
  signatures: sections
  signature_overlap: sections
  univariate: sections
  sweep: sections
  protocol_metrics: sections
  comparisons: sections
# How many unconnected jobs, or chains of them, go in one.
group-components:
  samples: 16
  designs: 16
  folds: 4
  models: 4
  scores: 16
  sections: 32
