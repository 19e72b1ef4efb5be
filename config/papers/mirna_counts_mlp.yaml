# An MLP with SMOTE on blood miRNA counts, against forests and an expert's panel. See docs/papers/mirna_counts_mlp.md.
#
# bloodmark run --config config/papers/mirna_counts_mlp.yaml --samples samples.tsv --table counts.tsv \
#   --set analyses.main.panel.expert_file=panel.txt --out DIR
#
# The sheet needs `sample` and `label`. Add `age`: in the paper's cohort it separates the two diseases.
title: Blood miRNA counts with an MLP
kind: counts

# Counts become log2 counts per million before they are standardised. The paper only standardises:
# preprocess: {depth: false, log: false}
validation: {folds: 5, repeats: 1}

models:
  - {name: mlp_smote, model: mlp, select: linear_svm, oversample: smote}
  - {name: mlp_random, model: mlp, select: linear_svm, oversample: random}
  - {model: mlp, select: linear_svm}
  - {model: rf, select: linear_svm}
  - {model: extra_trees, select: linear_svm}

analyses:
  main:
    # With `expert` or `expert_file` here, the first model is also fitted on that panel alone.
    panel: {top: 40}
