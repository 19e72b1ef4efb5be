"""Decision curves, and the gain over a model of the clinical columns alone."""

import pandas as pd

from bloodmark.audit.audit import Audit
from bloodmark.audit.checks.baselines import baseline_folds
from bloodmark.audit.result import Findings, Level, caution_if
from bloodmark.display.section import Section
from bloodmark.external.clinical_gain import combined_predictions, gains
from bloodmark.external.decision_curves import draw_decision_curves
from bloodmark.io.column import WORDS, Column
from bloodmark.validation.baseline import baseline_of
from bloodmark.validation.cross_validation import cross_validate
from bloodmark.validation.metrics import by_model
from bloodmark.wording import joined, with_interval

CLINICAL = "clinical columns alone"


def check(audit: Audit, part: Section) -> Findings:
    cohort = audit.cohort
    if not cohort.folds:
        return
    tables = {name: audit.predictions_of(name).drop(columns="model") for name in audit.names}
    if columns := clinical_columns(audit):
        folds, first = baseline_folds(cohort, audit.analysis.validation), audit.names[0]
        alone = cross_validate(*baseline_of(cohort.data, columns, balanced=False), folds)
        if folds[0] is cohort.folds[0]:
            tables = {name: table[table["repeat"] <= folds[-1].repeat] for name, table in tables.items()}
        # The refits are made only on request, to keep a default run quick.
        combined = list(
            combined_predictions(
                audit.learners[0], cohort.data, columns, folds if audit.audit.clinical else []
            )
        )
        if len(combined) == len(folds):
            tables[first := f"{first} with the clinical columns"] = pd.concat(combined)
        # Repeated hold-outs need not have tested every subject.
        alone = alone[alone["group"].isin(tables[audit.names[0]]["group"])]
        found, names = gains(cohort.scorer, alone, tables), joined(column.header for column in columns)
        show_gains(part, found, names, bool(audit.audit.clinical))
        if audit.audit.clinical:
            yield judge_gain(found.set_index("model").loc[first], first, names)
        tables[CLINICAL] = alone
    everyone = by_model(list(tables), list(tables.values()))
    draw_decision_curves(part, "decision_curves", everyone, cohort.outcome, audit.audit.prevalence)


def clinical_columns(audit: Audit) -> list[Column]:
    """Those of the config, or else age and sex where they can be read."""
    data = audit.cohort.data
    if audit.audit.clinical:
        return list(map(data.sheet_column, audit.audit.clinical))
    columns = [data.sheet_column(test.factor.name) for test in audit.sheet_tests if test.factor.demographic]
    return [c for c in columns if not (c.numeric and (c.marks >= WORDS).any())]


def show_gains(part: Section, table: pd.DataFrame, names: str, declared: bool) -> None:
    caption = (
        f"The gain in AUROC over a ridge logistic regression on {names} alone: a paired difference on the same "
        "subjects, with its 95% interval. A clinical model that scores below chance counts as 0.5."
    )
    if not declared:
        caption += " List columns in audit.clinical to choose them, and to score them together with the measurements."
    part.table("clinical_gain", table, caption)
    part.method(
        "clinical", f"The gain over a ridge logistic regression on {names} was a paired difference in AUROC."
    )


def judge_gain(row: pd.Series, model: str, names: str) -> tuple[Level, str]:
    clear = row["ci_low"] > 0
    return caution_if(not clear), (
        f"The measurements {'add' if clear else 'do not clearly add'} to {names}: the AUROC is "
        f"{row['clinical_auroc']:.2f} for the {CLINICAL} and {row['auroc']:.2f} for {model}, a gain of "
        f"{with_interval(row['gain'], row['ci_low'], row['ci_high'])}."
    )
