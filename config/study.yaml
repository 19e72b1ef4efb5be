# A starting point for your own study. docs/config.md lists every key.
# Paths are relative to this file.
samples: samples.tsv
out: results

# For a table of measurements instead of reads:
# table: counts.tsv
# kind: counts  # or microarray, analytes, genotypes

# The first model gives the headline. Decide on it before you see the scores.
models: [auto]

validation:
  folds: 5
  repeats: 5  # more repeats steady the score, but only more subjects narrow its interval

# Each analysis is one question. With none, `label` is predicted for all samples.
# analyses:
#   disease:
#     classes: {MS: [RRMS, PPMS], control: [healthy]}
#     positive: MS
#     subset: {age: {min: 18}}

audit:
  technical: []  # columns that describe the lab work, such as lane or plate

# Human small RNAs are counted and named with no setting. For another species, give miRBase's files:
# annotation:
#   fasta: [mature.fa, hairpin.fa]
#   species: mmu
