"""The samples and labels of one analysis."""

import math
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from bloodmark.errors import InputError, listed, suggest
from bloodmark.io.column import Column
from bloodmark.io.spellings import DASHES, folded
from bloodmark.settings.analysis import Analysis, Range
from bloodmark.study.sheet import Sheet

# With two, a training fold would hold one subject of the class, and nothing about it could be learnt.
MIN_SUBJECTS = 3
MAX_CLASSES = 50
CONTROL_WORDS = {"control", "controls", "ctrl", "healthy", "hc", "normal", "benign", "untreated"}
# Alone these name controls. Within a label they may name a disease, as in `triple-negative`.
NEGATIVE_LABELS = DASHES | {"negative", "neg", "no", "n", "false", "none", "absent"}
NEGATIONS = {"non", "not", "no", "without", "negative", "neg"}
AFFIRMATIONS = {"with", "positive", "pos"}
NOT_COVARIATES = ("sample", "subject", "reads", "run", "split")

Rows = list[dict[str, str]]


def analysis_rows(sheet: Sheet, analysis: Analysis) -> Rows:
    """The design of each labelled sample in the analysis's subset."""
    if not analysis.threshold and analysis.label not in sheet:
        raise InputError(
            f"{sheet.path} has no column {analysis.label!r} to predict; it has {listed(sheet.headers.values(), 30)}. "
            "Name one with --set columns.label=NAME, or stop at --until features."
        )
    merged = [label for members in analysis.classes.values() for label in members]
    has_value(merged, sheet.column(analysis.label_column), analysis)
    return [row for row in design_rows(sheet, analysis, subset(sheet, analysis)) if row["label"]]


def design_rows(sheet: Sheet, analysis: Analysis, chosen: np.ndarray) -> Rows:
    """For the samples at these positions: sample, subject, label, batch, split, stratum and any merge_key."""
    samples = [sheet.samples[position] for position in chosen]
    strata = analysis.validation.stratify_by
    design = {
        "sample": [sample.id for sample in samples],
        "subject": [sample.fields.get("subject") or sample.id for sample in samples],
        "label": class_labels(sheet, analysis, chosen),
        "batch": [sample.fields.get("batch", "") for sample in samples],
        "split": [sample.fields.get("split") or "train" for sample in samples],
        "stratum": sheet.column(strata).text[chosen].tolist() if strata else [""] * len(samples),
    }
    if analysis.merge_by:
        design["merge_key"] = merge_keys(
            sheet.column(analysis.merge_by).take(chosen), sheet.ids[chosen], analysis
        )
    return [dict(zip(design, values, strict=True)) for values in zip(*design.values(), strict=True)]


def sheet_columns(sheet: Sheet, analysis: Analysis, samples: np.ndarray) -> tuple[Column, ...]:
    """Every column of the sheet, with a row for each of these sample ids. The batch comes first."""
    position = {sample.id: place for place, sample in enumerate(sheet.samples)}
    rows = np.array([position[sample] for sample in samples.tolist()], dtype=int)
    # The labels' own column would pass for a covariate that predicts them perfectly.
    others = {*NOT_COVARIATES, sheet.names.get(analysis.label_column.casefold())}
    names = sorted(sheet.headers, key=lambda name: name != "batch")
    return tuple(replace(sheet.column(name).take(rows), is_covariate=name not in others) for name in names)


def has_value(wanted: list[str], column: Column, analysis: Analysis) -> np.ndarray:
    """Whether each sample has one of these values, each of which some sample must have."""
    present = {folded(value): value for value in column.text.tolist()}
    for value in wanted:
        if folded(value) not in present:
            raise InputError(
                f"Analysis {analysis.name!r}: no sample has the {column.name} {value!r}. {suggest(value, present.values())}"
            )
    return np.isin(column.text, [present[folded(value)] for value in wanted])


def subset(sheet: Sheet, analysis: Analysis) -> np.ndarray:
    """The positions of the analysis's samples in the sheet."""
    chosen = np.arange(len(sheet.samples))
    for name, wanted in analysis.subset.items():
        column = sheet.column(name)
        if isinstance(wanted, Range):
            chosen = chosen[column.take(chosen).within(sheet.ids[chosen], wanted.min, wanted.max)]
        else:
            chosen = chosen[has_value(wanted, column, analysis)[chosen]]
    return chosen


def class_labels(sheet: Sheet, analysis: Analysis, chosen: np.ndarray) -> list[str]:
    """Each sample's class; "" if it has none, or one that the analysis leaves out."""
    if not analysis.threshold and analysis.label not in sheet:
        return [""] * len(chosen)
    column = sheet.column(analysis.label_column).take(chosen)
    if cut := analysis.threshold:
        above = column.within(sheet.ids[chosen], cut.at, None)
        return np.select([above, ~np.isnan(column.numbers)], [cut.above, cut.below], "").tolist()
    labels = column.text.tolist()
    merged = {folded(label): name for name, members in analysis.classes.items() for label in members}
    return [merged.get(folded(label), "") for label in labels] if merged else labels


def merge_keys(column: Column, samples: np.ndarray, analysis: Analysis) -> list[str]:
    """Empty where the value is unknown or only a limit: such a row is merged with no other."""
    if not analysis.merge_width:
        return column.text.tolist()
    steps = np.floor(column.checked_numbers(samples) / analysis.merge_width)
    return ["" if math.isnan(step) else str(int(step)) for step in np.where(column.marks, np.nan, steps)]


def words_of(label: str) -> set[str]:
    parts = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", label)
    return {word.casefold() for word in [*parts, *re.split(r"[\W_]+", label)] if word}


def is_control(label: str, classes: Collection[str] = ()) -> bool:
    """As `healthy_control`, `RA-Control` and `0` are, or `non-MS` beside the class `MS`."""
    words, stem = words_of(label), stem_of(label)
    if label.casefold() in NEGATIVE_LABELS or re.fullmatch(r"0+([.,]0+)?", label):
        return True
    if words & CONTROL_WORDS:
        return not re.match(rf"(?i)no[nt]?[\W_]*({'|'.join(CONTROL_WORDS)})", label)
    negated = words & NEGATIONS or label.casefold().startswith("non")
    return bool(negated) and any(other != label and stem_of(other) == stem for other in classes)


def stem_of(label: str) -> str:
    """The label without what negates or affirms it."""
    signs = "|".join(sorted(NEGATIONS | AFFIRMATIONS, key=len, reverse=True))
    return re.sub(rf"^({signs})|({signs})$", "", re.sub(r"[\W_]+", "", label.casefold()))


def names_controls(classes: Collection[str]) -> bool:
    """Whether the names of two classes tell which is the control."""
    return sum(is_control(label, classes) for label in classes) == 1


def positive_class(rows: Rows, analysis: Analysis) -> str | None:
    sizes = Counter(row["label"] for row in rows if row["split"] == "train")
    if analysis.positive is not None:
        for label in sizes:
            if label.casefold() == analysis.positive.casefold():
                return label
        raise InputError(
            f"Analysis {analysis.name!r}: there is no class {analysis.positive!r}. {suggest(analysis.positive, sizes)}"
        )
    if len(sizes) != 2:
        return None
    if analysis.threshold:
        return analysis.threshold.above
    return min(sizes, key=lambda label: (is_control(label, sizes), sizes[label], label))


def too_small(labelled_subjects: set[tuple[str, str]], analysis: Analysis) -> bool:
    """Whether a class has too few subjects, given distinct (label, subject) pairs. Raises unless allowed."""
    label, size = Counter(label for label, _ in sorted(labelled_subjects)).most_common()[-1]
    validation = analysis.validation
    needed = MIN_SUBJECTS + (validation.test_per_class if validation.scheme == "balanced" else 0)
    if size < needed and validation.if_too_small == "stop":
        raise InputError(
            f"Analysis {analysis.name!r}: class {label!r} is too small to validate, with {size} independent "
            f"subject(s) where {needed} are needed. Add subjects, or merge or drop the class with `classes`."
        )
    return size < needed


def check_cohort(rows: Rows, analysis: Analysis) -> None:
    where = f"Analysis {analysis.name!r}"
    training = [row for row in rows if row["split"] == "train"]
    classes = {row["label"] for row in training}
    if not rows and not analysis.subset:
        raise InputError(
            f"{where}: no sample has a {analysis.label_column}. Fill in that column of the sheet, or name another "
            "with --set columns.label=NAME."
        )
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"{where} needs 2 to {MAX_CLASSES} classes to train on, but has {len(classes)}: {listed(sorted(classes))}. "
            "Check the labels and any subset. A numeric outcome needs a `threshold`."
        )
    if len(classes) > 2 and (tuned := [model.name for model in analysis.models if model.tune_threshold]):
        raise InputError(
            f"{where}, model {tuned[0]!r}: tune_threshold needs two classes, not {len(classes)}. "
            "Remove it, or merge classes."
        )
    too_small({(row["label"], row["subject"]) for row in training}, analysis)
    positive_class(rows, analysis)
    tested = [row for row in rows if row["split"] == "test"]
    if both := {row["subject"] for row in tested} & {row["subject"] for row in training}:
        raise InputError(
            f"{where}: subject {listed(sorted(both))} is in both the train and the test split. Move it to one."
        )
    if unseen := {row["label"] for row in tested} - classes:
        raise InputError(
            f"{where}: class {listed(sorted(unseen))} is only in the test split, so it cannot be learnt."
        )
    if analysis.validation.scheme == "split" and not tested:
        raise InputError(f"{where}: the scheme `split` needs a `split` column with some `test` rows.")
    batches = {row["batch"] for row in training}
    if analysis.validation.scheme == "lobo" and (len(batches) < 2 or "" in batches):
        raise InputError(
            f"{where}: the scheme `lobo` needs a `batch` for every sample, and at least two batches."
        )
