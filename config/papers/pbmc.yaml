# Stages of multiple sclerosis from PBMC microarrays (GSE136411), by nested cross-validation.
# See docs/papers/pbmc.md.
#
# bloodmark run --config config/papers/pbmc.yaml --samples samples.tsv --table v2.txt --table v4.txt \
#     --kind microarray --out DIR
#
# The sheet needs `sample`, `subject`, `label` (CIS, RRMS, SPMS, PPMS, HC or OND), `batch` (the platform),
# `split` (train or test), `age` and `sex`.
title: Stages of multiple sclerosis from PBMC transcriptomes

preprocess:
  background: true
  detection_p: 0.05
  detection_share: 0.2
  quantile: true
  combat: true

validation: {scheme: kfold, folds: 10, repeats: 1, jobs: 10}

analyses:
  ms_vs_non_ms:
    classes: {MS: [RRMS, SPMS, PPMS], non_MS: [HC, OND]}
    positive: MS
    models:
      - &boosted
        model: adaboost_ft
        params: {iterations: aic, error_on_probabilities: true, weight_trimming: 0.01}
        grid:
          rounds: [2, 3, 4, 5, 6, 7, 8, 9, 10]
          shrinkage: [0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9]
        objective: f1
        inner_folds: 10
      - &tree
        model: ft
        params: {iterations: cv, error_on_probabilities: true}
      - &forest
        model: rf
        params: {sampling: stratified}
        grid:
          n_estimators: [500, 1000, 1500, 2000]
          max_features: [50, 100, 150, 200, 250, 300]
        objective: f1
        inner_folds: 10

  cis_vs_all:
    classes: {CIS: CIS, other: [RRMS, SPMS, PPMS, HC, OND]}
    positive: CIS
    validation: {stratify_by: label}
    models:
      - {<<: *boosted, params: {iterations: aic, error_on_probabilities: true}}
      - *tree
      - *forest

  progressive_vs_rr:
    classes: {progressive: [PPMS, SPMS], RRMS: RRMS}
    positive: progressive
    models: &progressive_models
      - {<<: *boosted, params: {iterations: cv, error_on_probabilities: true, weight_trimming: 0.01}}
      - *tree
      - *forest

  pp_vs_rr:
    classes: {PPMS: PPMS, RRMS: RRMS}
    positive: PPMS
    models: *progressive_models

  sp_vs_rr:
    classes: {SPMS: SPMS, RRMS: RRMS}
    positive: SPMS
    models: *progressive_models

  # All six classes, for the cohort table, the principal components and the replicates.
  cohort:
    models: [logistic]
    validation: {jobs: 1}
