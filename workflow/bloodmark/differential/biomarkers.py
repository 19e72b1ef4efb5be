"""The tests' columns in biomarkers.tsv."""

import pandas as pd

JOINED = [
    *("tested_as", "contrast", "log2_fold_change", "ci_low", "ci_high", "p", "fdr"),
    *("odds_ratio", "difference", "lost_with"),
]


def with_tests(biomarkers: pd.DataFrame, tests: pd.DataFrame) -> pd.DataFrame:
    """Each biomarker with its feature's test, or else its molecule's. Of several contrasts, the clearest.

    `log2_fold_change` becomes the test's, so that it is the same in both files. A single variant is
    never tested, and keeps its own, to set beside its parent's.
    """
    clearest = (
        tests.dropna(subset="p").sort_values("p", kind="stable").drop_duplicates(["analysis", "feature"])
    )
    clearest = clearest.set_index(["analysis", "feature"]).assign(tested_as=clearest["feature"].to_numpy())
    own, named = (pd.MultiIndex.from_frame(biomarkers[["analysis", key]]) for key in ("feature", "name"))
    # An unnamed molecule is tested under its commonest sequence, which as a variant stands for itself alone.
    is_tested = own.isin(clearest.index) & biomarkers["feature"].ne(biomarkers["parent"]).to_numpy(bool)
    keys = [feature if tested else name for feature, name, tested in zip(own, named, is_tested, strict=True)]
    joined = clearest[JOINED].reindex(keys).set_axis(biomarkers.index)
    untested_variant = biomarkers["parent"].fillna("").ne("") & joined["p"].isna()
    joined["log2_fold_change"] = joined["log2_fold_change"].mask(
        untested_variant, biomarkers["log2_fold_change"]
    )
    return biomarkers.rename(columns={"log2_fold_change": "unadjusted_log2_fold_change"}).join(joined)
