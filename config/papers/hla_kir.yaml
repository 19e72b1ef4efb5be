# Decision trees on HLA and KIR types for the risk of multiple sclerosis. See docs/papers/hla_kir.md.
#
# bloodmark run --config config/papers/hla_kir.yaml --samples samples.tsv --table genotypes.tsv --kind genotypes --out DIR
#
# The sheet needs `sample`, `label` (RRMS, PPMS or control) and `sex`.
title: HLA and KIR risk trees

genotypes:
  resolution: 1
  haplotypes:
    risk: [A*30, B*18, C*05, DRB1*03]
    protective: [A*02, B*58, C*07, DRB1*16]

audit:
  prevalence: 0.0036  # in Sardinia

models:
  - tree_vote
  - {model: tree_vote, name: bayes_vote, params: {voter: naive_bayes}}
  - {model: tree, name: encoding_1, params: {encoding: ordered}}
  - {model: tree, name: encoding_2, params: {encoding: ordered_one_hot}}
  - {model: tree, name: encoding_3, params: {encoding: carrier}}
  - {model: tree, name: encoding_4, params: {encoding: pair}}
  - {model: tree, name: encoding_5, params: {encoding: pair_one_hot}}

analyses:
  leave_one_out:
    classes: &classes {MS: [RRMS, PPMS], control: control}
    positive: MS
    subgroups: [sex, label]
    validation: {scheme: loo, jobs: 1}

  balanced_tests:
    classes: *classes
    positive: MS
    brief: true
    validation: {scheme: balanced, repeats: 100, test_per_class: 30, jobs: 1}

  # The paper chose these settings and the threshold on the scores that it reports. Here inner folds choose.
  tuned:
    classes: *classes
    positive: MS
    validation: {scheme: kfold, folds: 10, repeats: 1}
    models:
      - model: tree_vote
        tune_threshold: true
        grid:
          max_leaf_nodes: [4, 8, 16]
          min_samples_leaf: [5, 20]
          criterion: [gini, entropy]
          max_features: [0.5, 1.0]
          priors: [balanced, empirical]
      - {model: tree_vote, name: bayes_vote, params: {voter: naive_bayes}, tune_threshold: true}
