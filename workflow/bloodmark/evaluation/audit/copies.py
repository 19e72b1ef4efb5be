"""What the search for near copies found."""

import pandas as pd

from bloodmark.errors import listed
from bloodmark.evaluation.audit.finding import Finding, counted
from bloodmark.evaluation.question import Question


def copy_table(question: Question) -> pd.DataFrame:
    """Near copies that the sheet gives different subjects, with their labels if still in the analysis."""
    parts = [part.sheet for part in (question.data, question.held_out) if part is not None]
    known = pd.concat(parts).drop_duplicates("sample").set_index("sample")[["subject", "label"]]
    pairs = pd.DataFrame(question.replicates, columns=["sample", "copy"], dtype=str)
    pairs = pairs.join(known, on="sample").join(known.add_prefix("copy_"), on="copy").fillna("")
    # Rows merged into others have no entry left, and those of one subject hide nothing.
    withheld = pairs[["sample", "copy"]].isin(question.withheld).any(axis=1)
    present = (pairs[["subject", "copy_subject"]] != "").all(axis=1)
    return pairs[withheld | (present & (pairs["subject"] != pairs["copy_subject"]))]


def check_copies(question: Question, hidden: pd.DataFrame) -> list[Finding]:
    if question.data.kind == "genotypes":
        return [Finding("replicates", "ok", "Unrelated people share genotypes, so none is taken for a copy.")]
    if hidden.empty:
        findings = [Finding("replicates", "ok", "No hidden replicates were found.")]
    else:
        message = (
            f"{len({*hidden['sample'], *hidden['copy']})} samples are near copies of others that the sheet "
            f"treats as independent: {pair_names(hidden, 2)}. Each set of these hidden replicates was kept "
            "in one fold, and counts as one subject."
        )
        if question.withheld:
            message += f" Left out of training as copies of test samples: {listed(question.withheld, 5)}."
        findings = [Finding("replicates", "caution", message)]
    swapped = hidden[
        (hidden["label"] != hidden["copy_label"]) & (hidden[["label", "copy_label"]] != "").all(axis=1)
    ]
    if len(swapped):
        message = (
            f"Near copies have different labels in {counted(len(swapped), 'pair')}: {pair_names(swapped, 5)}. "
            "Check for a sample swap or a wrong label, or give them one `subject` if they are one person's."
        )
        findings.append(Finding("label_swap", "caution", message))
    return findings


def pair_names(pairs: pd.DataFrame, most: int) -> str:
    names = [f"{one!r} and {other!r}" for one, other in pairs[["sample", "copy"]].head(most).to_numpy()]
    return "; ".join(names) + (
        f"; and {counted(len(pairs) - most, 'more pair')}" if len(pairs) > most else ""
    )
