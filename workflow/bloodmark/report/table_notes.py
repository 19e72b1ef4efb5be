"""How the study's tables were read."""

import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.display.section import Section
from bloodmark.kinds import kind_named
from bloodmark.matrices import missing_cells, row_chunks
from bloodmark.results import StudyResults


def feature_quality(data: Dataset) -> pd.DataFrame:
    """The features with a value that is missing or beyond a limit, worst first."""
    missing = sum(missing_cells(data.values[rows]).sum(axis=0) for rows in row_chunks(data))
    table = pd.DataFrame({"feature": data.features, "missing": missing, "missing_share": missing / len(data)})
    for key in ("below_limit", "above_limit"):
        table[key] = table["feature"].map(data.notes.get(key, {})).fillna(0).astype(int)
    affected = table[["missing", "below_limit", "above_limit"]].sum(axis=1)
    return table.loc[affected[affected > 0].sort_values(ascending=False, kind="stable").index]


def show_table_notes(results: StudyResults, section: Section) -> None:
    data, samples, kind = results.data, results.quality, kind_named(results.data.kind)
    if kind.table is None:
        return
    for message in data.notes["messages"]:
        section.text(message)
    features = feature_quality(data)
    missing, below, above = (int(features[key].sum()) for key in ("missing", "below_limit", "above_limit"))
    if missing:
        filled = ", and are filled in from the training samples of each fold" if kind.numeric else ""
        empty = int((samples["missing_share"] == 1).sum())
        section.text(
            f"{missing:,} of {data.values.size:,} values ({100 * missing / data.values.size:.2g}%) are "
            f"missing{filled}." + (f" {empty:,} samples have no value at all." if empty else "")
        )
    else:
        section.text("No value is missing.")
    if (below or above) and not kind.table.cycles:
        section.text(
            f"Laboratory limits: {below:,} values below one (such as <0.5) count as half of it, or as 0 where "
            f"it is not stated, and {above:,} above one (such as >100) count as the limit."
        )
    if len(features):
        shown = features if below or above else features.drop(columns=["below_limit", "above_limit"])
        section.table("missing_values", shown, "Features with values missing or beyond a limit.", shown=8)
    measures = samples.drop(columns=["sample", "missing_share", "source_file"], errors="ignore")
    measures = measures.loc[:, (measures != 0).any()]
    if measures.shape[1]:
        spread = (
            measures.astype(float).agg(["min", "median", "max"]).T.rename_axis("per sample").reset_index()
        )
        section.table("sample_quality", spread, "The range among samples; qc.tsv has each one.")
