# The fragmentation paper's ten experiments on simulated cohorts of its design, with fewer folds and repeats.
extends: fragmentation.yaml
title: Fragments of miRNA libraries, on simulated cohorts
simulate: fragmentation
columns: {sample: sample, batch: batch}

reads: {k: 7}
models: [{model: lda_rf, params: {n_estimators: 50}}]
validation: {folds: 5, repeats: 1}
leaky:
  - {scheme: holdout, test_size: 0.3, repeats: 2}
  - {scheme: kfold, folds: 10, repeats: 1}
audit: {permutations: 0}

analyses:
  ex08: {models: &lstm [{model: lstm, params: {reads: 500}}]}
  ex09: {models: *lstm}
