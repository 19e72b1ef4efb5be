# An MLP with SMOTE on blood miRNA counts, against forests and an expert's panel. See docs/papers/mirna_counts_mlp.md.
#
# bloodmark run --config config/papers/mirna_counts_mlp.yaml --samples samples.tsv --table counts.tsv --out DIR
#
# The sheet needs `sample` and `label`. Add `age`: in the paper's cohort it separates the two diseases.
title: Blood miRNA counts with an MLP
kind: counts

# The paper only standardises. For raw counts, delete this line to get log2 counts per million.
preprocess: {depth: false, log: false}
validation: {folds: 5, repeats: 1}

models:
  - {name: mlp_smote, model: mlp, select: linear_svm, oversample: smote}
  - {name: mlp_random, model: mlp, select: linear_svm, oversample: random}
  - {model: mlp, select: linear_svm}
  - {model: rf, select: linear_svm}
  - {model: extra_trees, select: linear_svm}
  - name: mlp_expert
    model: mlp
    oversample: smote
    # The 11 of the experts' 42 that the paper's text names. Put your panel here, spelt as in your table.
    features: [
      hsa-let-7b-5p, hsa-let-7i-3p, hsa-miR-30e-3p, hsa-miR-125a-5p, hsa-miR-128-3p, hsa-miR-130b-3p,
      hsa-miR-221-3p, hsa-miR-484, hsa-miR-501-3p, hsa-miR-652-3p, hsa-miR-942-5p,
    ]

analyses:
  main:
    panel: {top: 40, expert: mlp_expert, against: mlp_smote}
