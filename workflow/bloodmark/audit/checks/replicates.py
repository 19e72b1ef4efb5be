"""What the search for near copies found."""

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.result import Findings
from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.validation.cohort import Cohort
from bloodmark.wording import counted


def copy_table(cohort: Cohort) -> pd.DataFrame:
    """Near copies that the sheet gives different subjects, with their labels if still in the analysis."""
    parts = [part.design for part in cohort.parts]
    known = pd.concat(parts).drop_duplicates("sample").set_index("sample")[["subject", "label"]]
    pairs = pd.DataFrame(cohort.replicates, columns=["sample", "copy"], dtype=str)
    pairs = pairs.join(known, on="sample").join(known.add_prefix("copy_"), on="copy").fillna("")
    # Rows merged into others have no entry left, and those of one subject hide nothing.
    withheld = pairs[["sample", "copy"]].isin(cohort.withheld).any(axis=1)
    present = (pairs[["subject", "copy_subject"]] != "").all(axis=1)
    return pairs[withheld | (present & (pairs["subject"] != pairs["copy_subject"]))]


def check_replicates(audit: Audit, part: Section) -> Findings:
    hidden = copy_table(audit.cohort)
    if not audit.kind.numeric:
        yield "ok", "Unrelated people share genotypes, so none is taken for a copy."
    elif hidden.empty:
        yield "ok", "No hidden replicates were found."
    else:
        message = (
            f"{len({*hidden['sample'], *hidden['copy']})} samples are near copies of others that the sheet "
            f"treats as independent: {pair_names(hidden, 2)}. Each set of these hidden replicates was kept "
            "in one fold, and counts as one subject."
        )
        if withheld := audit.cohort.withheld:
            message += f" Left out of training as copies of test samples: {listed(withheld, 5)}."
        yield "caution", message
        part.table(
            "near_copies", hidden, "Near copies, found without labels. Each pair stays in one fold.", 8
        )
        pairs = counted(len(hidden), "pair")
        part.method("splits", f"Near copies, found without labels ({pairs}), counted as one subject.")


def check_label_swaps(audit: Audit, part: Section) -> Findings:
    hidden = copy_table(audit.cohort)
    labelled = (hidden[["label", "copy_label"]] != "").all(axis=1)
    if len(swapped := hidden[labelled & (hidden["label"] != hidden["copy_label"])]):
        message = (
            f"Near copies have different labels in {counted(len(swapped), 'pair')}: {pair_names(swapped, 5)}. "
            "Check for a sample swap or a wrong label, or give them one `subject` if they are one person's."
        )
        yield "caution", message


def pair_names(pairs: pd.DataFrame, most: int) -> str:
    names = [f"{one!r} and {other!r}" for one, other in pairs[["sample", "copy"]].head(most).to_numpy()]
    return "; ".join(names) + (
        f"; and {counted(len(pairs) - most, 'more pair')}" if len(pairs) > most else ""
    )
