# SVM-RFE on blood analytes, for diagnosis and prognosis in motor neuron disease. See docs/papers/analytes_svm_rfe.md.
#
# bloodmark run --config config/papers/analytes_svm_rfe.yaml --samples samples.tsv --table analytes.tsv --out DIR
#
# The sheet has a row for each visit: `sample`, `subject`, `label` (ALS or LMND), `alsfrs_r`, `months_from_onset`,
# and `progression_rate`, which is (48 - alsfrs_r) / months_from_onset. `split: test` marks a later cohort.
title: Blood analytes with SVM-RFE
kind: analytes

preprocess: {log: false}
validation: {scheme: loso, if_too_small: report}

models:
  # LIBSVM's defaults do not weight the classes. The paper's curves end at 30 analytes.
  - {model: svm_rfe, params: {balanced: false, max_features: 30, inner_folds: 3}}

analyses:
  all_patients:
    positive: ALS

  high_score:
    positive: ALS
    subset: {alsfrs_r: {min: 35}}

  first_year:
    positive: ALS
    subset: {months_from_onset: {max: 12}}

  als_progression:
    subset: {label: ALS}
    threshold: &fast {column: progression_rate, at: 0.5, below: slow, above: fast}

  lmnd_progression:
    subset: {label: LMND}
    threshold: *fast
