"""What the search for near copies found."""

import pandas as pd

from bloodmark.errors import listed
from bloodmark.evaluation.audit.finding import Finding
from bloodmark.evaluation.question import Question


def copy_table(question: Question) -> pd.DataFrame:
    """Each pair of near copies, with the subject and label of both where they are still in the analysis."""
    parts = [part.sheet for part in (question.data, question.held_out) if part is not None]
    known = pd.concat(parts).drop_duplicates("sample").set_index("sample")[["subject", "label"]]
    pairs = pd.DataFrame(question.replicates, columns=["sample", "copy"], dtype=str)
    return pairs.join(known, on="sample").join(known.add_prefix("copy_"), on="copy").fillna("")


def check_copies(question: Question, pairs: pd.DataFrame) -> list[Finding]:
    if question.data.kind == "genotypes":
        return [Finding("replicates", "ok", "Unrelated people share genotypes, so none is taken for a copy.")]
    hidden = pairs[pairs["subject"] != pairs["copy_subject"]]
    if hidden.empty:
        findings = [Finding("replicates", "ok", "No hidden replicates were found.")]
    else:
        message = (
            f"{len({*hidden['sample'], *hidden['copy']})} samples are near copies of others that the sheet "
            f"treats as independent: {pair_names(hidden, 3)}. These hidden replicates were kept in one "
            "fold and count as one subject."
        )
        findings = [Finding("replicates", "caution", message)]
    # A subject's samples before and after treatment are alike, and rightly labelled differently.
    swapped = hidden[
        (hidden["label"] != hidden["copy_label"]) & (hidden[["label", "copy_label"]] != "").all(axis=1)
    ]
    if len(swapped):
        message = (
            f"{len(swapped)} pair(s) of near copies have different labels: {pair_names(swapped, 5)}. "
            "Check for a sample swap or a wrong label, or give them one `subject` if they are one person's."
        )
        findings.append(Finding("label_swap", "caution", message))
    if question.withheld:
        message = f"Left out of training as near copies of test samples: {listed(question.withheld)}."
        findings.append(Finding("replicates", "caution", message))
    return findings


def pair_names(pairs: pd.DataFrame, most: int) -> str:
    names = [f"{one!r} and {other!r}" for one, other in pairs[["sample", "copy"]].head(most).to_numpy()]
    return "; ".join(names) + (f"; and {len(pairs) - most} more pairs" if len(pairs) > most else "")
