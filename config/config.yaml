# What `snakemake` runs when it is given no config: a small simulated study, with two samples from each of
# 24 subjects, two library kits and ten planted miRNAs. README.md in this folder explains the keys.
title: Demo study

# For your own study, delete `simulate` and name your sample sheet. Paths are relative to this file.
simulate: demo
# samples: samples.tsv

# The first model gives the headline. Decide on it before you see the scores.
models: [auto, lda_rf]

validation:
  repeats: 3
