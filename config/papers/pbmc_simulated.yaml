# The PBMC paper's five tasks on a simulated cohort of its design, with fewer folds and smaller grids.
extends: pbmc.yaml
title: Stages of multiple sclerosis, on simulated arrays
simulate: pbmc

validation: {folds: 3, jobs: 1}
audit: {permutations: 0}

analyses:
  ms_vs_non_ms:
    models: &models
      - model: adaboost_ft
        params: {iterations: aic, weight_trimming: 0.01}
        grid: {rounds: [2, 6, 10], shrinkage: [0.2, 0.6]}
        objective: f1
        inner_folds: 3
      - model: ft
        params: {iterations: cv, error_on_probabilities: true}
      - model: rf
        params: {sampling: stratified}
        grid: {n_estimators: [50, 100], max_features: [30, 60]}
        objective: f1
        inner_folds: 3
  cis_vs_all: {models: *models}
  progressive_vs_rr: {models: *models}
  pp_vs_rr: {models: *models}
  sp_vs_rr: {models: *models}
