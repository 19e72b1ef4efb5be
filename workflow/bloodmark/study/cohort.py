"""The samples and labels of one analysis."""

import math
from collections import Counter

from bloodmark.errors import InputError, listed, suggest
from bloodmark.study.settings.analysis import Analysis, Range
from bloodmark.study.sheet import Sample, Sheet, one_spelling

# With two, a training fold would hold one subject of the class, and nothing about it could be learnt.
FEWEST_SUBJECTS = 3
MOST_CLASSES = 50
CONTROL_WORDS = {
    "control",
    "controls",
    "ctrl",
    "healthy",
    "hc",
    "normal",
    "negative",
    "untreated",
    "no",
    "false",
    "0",
}
# Added to the sheet here and by the design, so a covariate of the same name is renamed.
DERIVED = ("label", "group", "stratum", "merge_key")

Rows = list[dict[str, str]]


def analysis_rows(sheet: Sheet, analysis: Analysis) -> Rows:
    """One row a sample: sample, subject, label, batch, split, stratum, then the covariates."""
    if not analysis.threshold and analysis.label.casefold() not in sheet.columns:
        raise InputError(
            f"{sheet.path} has no column {analysis.label!r} to predict; it has {listed(sheet.samples[0].fields, 30)}. "
            "Name one with --set columns.label=NAME, or stop at --until features."
        )
    source = sheet.column(label_column(analysis))
    known_values(
        [label for members in analysis.classes.values() for label in members], source, sheet, analysis
    )
    samples = subset(sheet, analysis)
    labels = class_labels(samples, sheet, analysis)
    asked = {sheet.column(name) for name in analysis.subgroups}
    # The label's own column would pass for a covariate that predicts it perfectly.
    left_out = {"reads", "run", "sample", "subject", "batch", "split", source} - asked
    strata = analysis.validation.stratify_by
    return [
        {
            "sample": sample.id,
            "subject": sample.fields.get("subject") or sample.id,
            "label": label,
            "batch": sample.fields.get("batch", ""),
            "split": sample.fields.get("split") or "train",
            "stratum": sample.fields[sheet.column(strata)] if strata else "",
            **({"merge_key": merge_key(sample, sheet, analysis)} if analysis.merge_by else {}),
        }
        | {covariate_name(k): v for k, v in sample.fields.items() if k not in left_out | {"subject", "split"}}
        for sample, label in zip(samples, labels, strict=True)
        if label
    ]


def covariate_name(column: str) -> str:
    return f"sheet_{column}" if column.casefold() in DERIVED else column


def number(sample: Sample, column: str, sheet: Sheet) -> float:
    text = sample.fields[column]
    try:
        return float(text.replace(",", ".")) if text else math.nan
    except ValueError:
        raise InputError(
            f"{sheet.path}, row {sample.line}: {column} is {text!r}, which is not a number."
        ) from None


def known_values(wanted: list[str], column: str, sheet: Sheet, analysis: Analysis) -> set[str]:
    present = {sample.fields[column].casefold(): sample.fields[column] for sample in sheet.samples}
    for value in wanted:
        if value.casefold() not in present:
            raise InputError(
                f"Analysis {analysis.name!r}: no sample has the {column} {value!r}. {suggest(value, present.values())}"
            )
    return {value.casefold() for value in wanted}


def subset(sheet: Sheet, analysis: Analysis) -> list[Sample]:
    samples = sheet.samples
    for name, wanted in analysis.subset.items():
        column = sheet.column(name)
        if isinstance(wanted, Range):
            low = -math.inf if wanted.min is None else wanted.min
            high = math.inf if wanted.max is None else wanted.max
            samples = [sample for sample in samples if low <= number(sample, column, sheet) <= high]
        else:
            values = known_values(wanted, column, sheet, analysis)
            samples = [sample for sample in samples if sample.fields[column].casefold() in values]
    return samples


def label_column(analysis: Analysis) -> str:
    return analysis.threshold.column if analysis.threshold else analysis.label


def class_labels(samples: list[Sample], sheet: Sheet, analysis: Analysis) -> list[str]:
    """Each sample's class; "" if it has none, or one that the analysis leaves out."""
    source = sheet.column(label_column(analysis))
    if cut := analysis.threshold:
        values = [number(sample, source, sheet) for sample in samples]
        return ["" if math.isnan(value) else cut.above if value >= cut.at else cut.below for value in values]
    labels = one_spelling(sample.fields[source] for sample in samples)
    merged = {label.casefold(): name for name, members in analysis.classes.items() for label in members}
    return [merged.get(label.casefold(), "") for label in labels] if merged else labels


def merge_key(sample: Sample, sheet: Sheet, analysis: Analysis) -> str:
    """Empty where the value is unknown: such a row is merged with no other."""
    column = sheet.column(analysis.merge_by or "")
    if analysis.merge_width and sample.fields[column]:
        return str(math.floor(number(sample, column, sheet) / analysis.merge_width))
    return sample.fields[column]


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
    return min(
        sizes, key=lambda label: (bool(CONTROL_WORDS & set(label.casefold().split())), sizes[label], label)
    )


def too_small(labelled_subjects: set[tuple[str, str]], analysis: Analysis) -> bool:
    """Whether a class has too few subjects, given distinct (label, subject) pairs. Raises unless allowed."""
    label, size = Counter(label for label, _ in sorted(labelled_subjects)).most_common()[-1]
    validation = analysis.validation
    needed = FEWEST_SUBJECTS + (validation.test_per_class if validation.scheme == "balanced" else 0)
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
            f"{where}: no sample has a {label_column(analysis)}. Fill in that column of the sheet, or name another "
            "with --set columns.label=NAME."
        )
    if not 2 <= len(classes) <= MOST_CLASSES:
        raise InputError(
            f"{where} needs 2 to {MOST_CLASSES} classes to train on, but has {len(classes)}: {listed(sorted(classes))}. "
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
