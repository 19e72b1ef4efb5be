"""Compare the calls of `ft` and `adaboost_ft` with those of Weka's FT on public tables, as a Markdown table."""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from benchmarks import weka
from bloodmark.models.functional_trees.adaboost import BoostedFunctionalTrees
from bloodmark.models.functional_trees.tree import FunctionalTree
from bloodmark.models.splitting import grouped_folds

TABLES = ("array_golub_split", "mirna_ibd_germany", "repeated_parkinson_voice", "mirna_ms_fingolimod")


class Table(NamedTuple):
    X: np.ndarray
    labels: np.ndarray
    tests: list[np.ndarray]  # masks of rows


def raw_table(folder: Path, folds: int) -> Table:
    """The values as deposited, with the sheet's test split or else folds of subjects."""
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str, index_col="sample")
    table = pd.read_csv(folder / "matrix.tsv.gz", sep="\t", index_col=0)
    X = (table if sheet.index[0] in table.index else table.T).loc[sheet.index].to_numpy(float)
    labels, rows = sheet["label"].to_numpy(str), np.arange(len(sheet))
    if "split" in sheet:
        return Table(X, labels, [(sheet["split"] == "test").to_numpy()])
    splits = grouped_folds(labels, np.asarray(sheet.get("subject", rows)), folds, seed=1)
    return Table(X, labels, [np.isin(rows, test) for _, test in splits])


def held_out_calls(table: Table, scratch: Path) -> pd.DataFrame:
    X, labels, tests = table
    models = {"ft": FunctionalTree(), "adaboost_ft": BoostedFunctionalTrees(random_state=1)}
    return pd.concat(
        pd.DataFrame(
            {"label": labels[test], "weka": weka.predict(X, labels, test, scratch)}
            | {name: model.fit(X[~test], labels[~test]).predict(X[test]) for name, model in models.items()}
        )
        for test in tests
    )


def mcnemar_p(calls: pd.DataFrame) -> float:
    """The exact test of whether `ft` and Weka are right equally often."""
    ours, theirs = calls["ft"] == calls["label"], calls["weka"] == calls["label"]
    differing = int((ours != theirs).sum())
    return binomtest(int((ours & ~theirs).sum()), differing).pvalue if differing else 1.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of test data")
    data = parser.parse_args().data
    print("| Table | Calls | Same as Weka's | Weka right | `ft` right | McNemar p | `adaboost_ft` right |")
    print("| --- " * 7 + "|")
    for name in TABLES:
        with tempfile.TemporaryDirectory() as scratch:
            calls = held_out_calls(raw_table(data / "tables" / name, folds=5), Path(scratch))
        right = calls.eq(calls["label"], axis=0).sum()
        print(
            f"| {name} | {len(calls)} | {(calls['ft'] == calls['weka']).sum()} | {right['weka']} | {right['ft']} "
            f"| {mcnemar_p(calls):.2f} | {right['adaboost_ft']} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
