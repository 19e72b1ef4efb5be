# Any scheduler with a submit command that prints the job's id. This one is Grid Engine's;
# docs/clusters.md explains how to adapt it.
executor: cluster-generic
cluster-generic-submit-cmd: >-
  mkdir -p logs/cluster &&
  qsub -terse -V -cwd -S /bin/sh -j y -o logs/cluster -N bloodmark
  -pe smp {threads}
  -l mem_free=$(( {resources.mem_mb} / {threads} ))M
  -l h_rt=$(( {resources.runtime} * 60 ))
cluster-generic-cancel-cmd: qdel
jobs: 100
# The most cores for one submission. A group's jobs share them.
cores: 4
local-cores: 4
# Each retry doubles the job's memory and time.
retries: 2
latency-wait: 60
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
