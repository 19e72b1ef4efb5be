"""The features that a final model rests on, and what several such signatures share."""

import pandas as pd

from bloodmark.evaluation.fold_files import FOLD


def signature(
    importances: pd.Series, fold_features: pd.DataFrame, size: int | None, gene_of: dict[str, str]
) -> pd.DataFrame:
    """The `size` most important features, or all that are used, with the share of folds that chose each too."""
    top = importances.iloc[:size]
    by_fold = fold_features.groupby(FOLD)
    chosen = (fold_features if size is None else by_fold.head(size))["feature"].value_counts()
    return pd.DataFrame(
        {
            "feature": pd.array(top.index, dtype=str),
            "gene": pd.array([gene_of.get(feature, "") for feature in top.index], dtype=str),
            "importance": top.to_numpy(),
            "stability": chosen.reindex(top.index, fill_value=0).to_numpy()
            / (by_fold.ngroups or float("nan")),
        }
    )


def membership(signatures: pd.DataFrame) -> pd.DataFrame:
    """Features x signatures, true where held, from rows of `signature` and `feature`."""
    held = pd.crosstab(signatures["feature"], signatures["signature"]) > 0
    return held[signatures["signature"].unique()]


def pairwise_overlap(held: pd.DataFrame) -> pd.DataFrame:
    """Features shared by each pair; the diagonal holds each signature's size."""
    return held.astype(int).T @ held.astype(int)


def regions(held: pd.DataFrame) -> pd.DataFrame:
    """The regions of a Venn diagram: how many features are in just each combination of signatures."""
    names = [" & ".join(held.columns[row]) for row in held.to_numpy()]
    return pd.Series(names, name="signatures").value_counts().reset_index()
