"""The columns of biomarkers.tsv after `analysis`. Apart, so that joining tables imports nothing heavy."""

COLUMNS = [
    *("model", "feature", "name", "importance", "stability", "direction", "class", "effect_size", "auroc"),
    *("log2_fold_change", "type", "variant", "also_matches", "adapter", "mean_cpm"),
]
