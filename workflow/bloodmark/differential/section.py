"""The report's section on differential abundance, and its sentences for the Methods."""

import pandas as pd

from bloodmark.differential.analysis import (
    Differential,
    NothingToTest,
    WithAndWithout,
    differential_abundance,
)
from bloodmark.differential.features import counted_molecules, feature_names
from bloodmark.differential.subjects import Layout
from bloodmark.differential.table import COLUMNS, SIGNIFICANT
from bloodmark.differential.volcano import draw_volcano
from bloodmark.display.section import Section
from bloodmark.results import AnalysisResults
from bloodmark.wording import counted, joined

LISTED = 15
SHOWN = [
    *("contrast", "name", "feature", "log2_fold_change", "difference", "ci_low", "ci_high"),
    *("odds_ratio", "p", "fdr", "lost_with"),
]
AT_FDR = f"at a false discovery rate (FDR) of {SIGNIFICANT:.0%}"
REPEATS = {
    ("between",): "Each subject's samples were averaged.",
    ("within",): "The classes were compared within subjects.",
    ("within", "between"): "Estimates from within and between subjects were combined by their precision.",
}


def show_differential(results: AnalysisResults, part: Section) -> None:
    cohort, from_reads = results.whole_cohort, results.kind.table is None
    data = counted_molecules(results) if from_reads else cohort.data
    try:
        found = differential_abundance(
            data,
            cohort.outcome,
            results.plain_spec.preprocess,
            results.analysis.adjust,
            results.audit.technical,
        )
    except NothingToTest as reason:
        part.text(f"No feature was tested, because {reason}.")
        return
    features = found.table["feature"]
    table = found.table.assign(name=features if from_reads else feature_names(results, features))
    in_order = table.assign(place=pd.factorize(table["contrast"])[0]).sort_values(
        ["place", "p"], kind="stable"
    )
    part.keep("differential", in_order[COLUMNS])
    method = describe_method(found, "molecule" if from_reads else "feature")
    unseen = ["The test split was not used."] if cohort.held_out is not None else []
    by_contrast = [describe_result(own) for _, own in table.groupby("contrast", sort=False)]
    part.text(" ".join([*by_contrast, *found.remarks]))
    if table["p"].notna().any():
        part.method("differential", method)
        part.text(" ".join([method, *unseen, "These tests describe the cohort, and no model uses them."]))
        show_tests(part, in_order.dropna(subset="p"), found.comparison.abundances.binary)
    if found.suspects:
        show_suspects(part, found.suspects, table["name"])


def describe_result(tests: pd.DataFrame) -> str:
    """Of one contrast."""
    contrast, made = tests["contrast"].iloc[0], tests["p"].count()
    reason = tests["note"][tests["note"] != ""].mode()
    if not made:
        return f"{contrast} cannot be estimated: {reason[0]}."
    up, down = ((sign * tests["effect"][tests["fdr"] <= SIGNIFICANT] > 0).sum() for sign in (1, -1))
    found = f"{up:,} higher and {down:,} lower" if up or down else "none differs"
    text = f"{contrast}: of {counted(made, 'feature')} tested, {found} {AT_FDR}."
    if len(reason):
        text += f" For {len(tests) - made:,} more, `note` in differential.tsv says why there is no test."
    return text


def describe_method(found: Differential, feature: str) -> str:
    abundances, rows = found.comparison.abundances, found.comparison.rows
    design, names = found.comparison.design(found.covariates), [factor.name for factor in found.covariates]
    strata = Layout.of(design.matrix, design.contrasts, found.comparison.subjects).strata
    adjusted = f"adjusted for {joined(names)}" if names else "with no covariates"
    if abundances.binary:
        test = "Firth's logistic regression and a penalised likelihood-ratio test"
    else:
        weights = " with voom's precision weights" if abundances.library_sizes is not None else ""
        t_test = "a moderated t-test (the methods of limma)" if abundances.logged.any() else "a t-test"
        test = f"a linear model{weights} and {t_test}"
    prepared = f"after {abundances.preparation}, " if abundances.preparation else ""
    repeats = "" if rows["group"].is_unique else f" {REPEATS[strata]}"
    return (
        f"For differential abundance, {prepared}each {feature} was compared between classes in "
        f"{counted(rows['group'].nunique(), 'subject')} by {test}, {adjusted}.{repeats} P-values were adjusted by "
        "the Benjamini-Hochberg method within each contrast."
    )


def show_tests(part: Section, tests: pd.DataFrame, binary: bool) -> None:
    logged = tests[tests["logged"]]
    measure = "log2 odds ratio" if binary else "log2 fold change" if len(logged) else "Difference of means"
    coloured = "Coloured ones differ" if (tests["fdr"] <= SIGNIFICANT).any() else "None differs"
    caption = f"Volcano plot. Features on the right are higher in the class named first. {coloured} {AT_FDR}."
    if 0 < len(logged) < len(tests):
        caption += " Features with negative values have no fold change, and are not drawn."
    draw_volcano(part, logged if len(logged) else tests, measure, caption)
    top = tests.sort_values("p", kind="stable").head(LISTED)
    top = top.assign(
        name=top["name"].mask(top["name"] == top["feature"]), lost_with=top["lost_with"].replace("", None)
    )
    shown = top[SHOWN].dropna(axis=1, how="all")
    if binary:
        shown = shown.rename(columns={"log2_fold_change": "log2_odds_ratio"})
    part.table(
        "differential_top", shown, "The smallest p-values, with 95% intervals. differential.tsv has all."
    )


def show_suspects(part: Section, suspects: list[WithAndWithout], names: pd.Series) -> None:
    advice = (
        " A difference that is lost with a covariate may be due to it. List it under analyses.NAME.adjust, unless "
        "the disease causes it: adjusting for a consequence of the disease hides real differences."
    )
    part.text(
        f"The label is associated with {joined(repr(each.covariate) for each in suspects)}, so the tests were run "
        f"with and without {'each' if len(suspects) > 1 else 'it'}, on the samples that have a value."
        + ("" if all(each.adjusted for each in suspects) else advice)
    )
    sides = [side_by_side(each).assign(name=names) for each in suspects]
    counts = [
        {"covariate": each.covariate, "in_main_tests": "yes" if each.adjusted else "no", "contrast": contrast}
        | {"samples": each.samples}
        | count_significant(own, each.including["note"][own.index])
        for each, table in zip(suspects, sides, strict=True)
        for contrast, own in table.groupby("contrast", sort=False)
    ]
    caption = f"How many features differ {AT_FDR}: without the covariate, with it, and in both tests."
    part.table("differential_covariates", pd.DataFrame(counts), caption)
    features = pd.concat(sides).sort_values("fdr_without", kind="stable")
    features = features[features[["fdr_without", "fdr_with"]].min(axis=1) <= SIGNIFICANT]
    if len(features):
        features = features.drop(columns="name") if features["name"].equals(features["feature"]) else features
        caption = "Each feature that differs with or without a covariate. Effects are on the scale of the main tests."
        part.table("differential_with_and_without", features, caption, shown=10)


def side_by_side(suspect: WithAndWithout) -> pd.DataFrame:
    table = suspect.excluding[["contrast", "feature"]].assign(name="", covariate=suspect.covariate)
    for side, tests in (("without", suspect.excluding), ("with", suspect.including)):
        table = table.join(tests[["effect", "fdr"]].add_suffix(f"_{side}"))
    return table


def count_significant(sides: pd.DataFrame, notes: pd.Series) -> dict[str, object]:
    """A count is missing, and not 0, where no test could be made."""
    fdr = {"without": sides["fdr_without"], "with": sides["fdr_with"]}
    fdr["both"] = sides[["fdr_without", "fdr_with"]].max(axis=1, skipna=False)
    counts = {side: int((own <= SIGNIFICANT).sum()) if own.count() else None for side, own in fdr.items()}
    return {**counts, "note": "" if fdr["with"].count() else notes.mode()[0]}
