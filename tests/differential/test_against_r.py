"""The same models give the same numbers as limma and edgeR."""

import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
from cohorts import cohort, with_columns
from helpers import read_tsv, require
from in_process import split
from table_files import read

from bloodmark.differential.analysis import differential_abundance
from bloodmark.results import AnalysisResults
from bloodmark.settings.tables import PreprocessSettings
from bloodmark.validation.outcome import Outcome

MAX_FEATURES = 4000  # R takes seconds to read and write a whole array
IN_R = """
suppressMessages(library(edgeR))
x <- as.matrix(read.delim("x.tsv", row.names = 1, check.names = FALSE, quote = ""))
s <- read.delim("s.tsv")
design <- model.matrix(~ 0 + label {terms}, s)
colnames(design) <- make.names(sub("^label", "", colnames(design)))
{preparation}
names <- c({contrasts})
tables <- lapply(names, function(name) {{
  # With weights or gaps, contrasts.fit only approximates the standard errors. A coefficient's are exact.
  contrast <- makeContrasts(contrasts = sub(" vs ", " - ", name), levels = design)
  fit <- eBayes(lmFit(x, contrastAsCoef(design, contrast)$design))
  cbind(contrast = name, feature = rownames(fit), topTable(fit, 1, Inf, sort.by = "none", confint = TRUE))
}})
write.table(do.call(rbind, tables), "r.tsv", sep = "\\t", row.names = FALSE)
"""
VOOM = """
x <- DGEList(x)
x <- voom(calcNormFactors(x[filterByExpr(x, group = s$label), , keep.lib.sizes = FALSE]), design)
"""
AS_IN_R = {
    "log2_fold_change": "logFC",
    "ci_low": "CI.L",
    "ci_high": "CI.R",
    "statistic": "t",
    "p": "P.Value",
    "fdr": "adj.P.Val",
}


def assert_as_in_r(ours, folder, values, sheet, terms="", preparation=""):
    """`values` is samples x features."""
    require("Rscript")
    values.T.astype(float).to_csv(folder / "x.tsv", sep="\t", na_rep="NA")
    sheet.to_csv(folder / "s.tsv", sep="\t", index=False)
    contrasts = ", ".join(map(repr, ours["contrast"].unique()))
    script = IN_R.format(terms=terms, preparation=preparation, contrasts=contrasts)
    (folder / "script.R").write_text(script)
    subprocess.run(["Rscript", "script.R"], cwd=folder, check=True)
    expected = read_tsv(folder / "r.tsv")
    assert (
        ours[["contrast", "feature"]].to_numpy().tolist()
        == expected[["contrast", "feature"]].to_numpy().tolist()
    )
    for own, theirs in AS_IN_R.items():
        np.testing.assert_allclose(ours[own], expected[theirs], rtol=0, atol=1e-4, equal_nan=False)
    np.testing.assert_allclose(ours["p"], expected["P.Value"], rtol=1e-3)


def real_table(source, kind, folder, adjust=()):
    sheet = pd.read_csv(source / "samples.tsv", sep="\t")
    data = read(source / "matrix.tsv.gz", kind, sheet["sample"])
    data = replace(data, values=data.values[:, :MAX_FEATURES], features=data.features[:MAX_FEATURES])
    made = AnalysisResults(**split(data, folder, sheet=source / "samples.tsv")).cohort
    ours = differential_abundance(made.data, made.outcome, PreprocessSettings(), adjust).table
    sheet = sheet.dropna(subset=list(adjust))
    return ours, pd.DataFrame(data.values, data.samples, data.features).loc[sheet["sample"]], sheet


def simulated(data, adjust=()):
    ours = differential_abundance(data, Outcome(["a", "b"], "b"), PreprocessSettings(), adjust).table
    sheet = data.design.assign(**{column.name: column.text for column in data.sheet_columns})
    return ours, pd.DataFrame(data.values, data.samples, data.features), sheet


def uneven(data, seed=1):
    """With features that differ in level and spread."""
    rng = np.random.default_rng(seed)
    data.values[:] = data.values * rng.lognormal(-1, 0.4, len(data.features)) + rng.normal(
        size=len(data.features)
    )
    return data


def test_counts_of_three_classes_with_age_and_sex(data, tmp_path):
    ours, *given = real_table(data / "tables/mirna_ibd_germany", "counts", tmp_path, ["age", "gender"])
    assert ours["contrast"].nunique() == 3
    assert_as_in_r(ours, tmp_path, *given, "+ age + gender", VOOM)


def test_arrays_of_two_batches(data, tmp_path):
    ours, *given = real_table(data / "tables/array_ra_synovium_2studies", "microarray", tmp_path)
    assert_as_in_r(ours, tmp_path, *given, "+ batch", "x <- log2(normalizeQuantiles(x))")


def test_analytes_with_gaps(tmp_path):
    data = with_columns(uneven(cohort(24, features=60, effect=1)), age=range(24))
    data.values[np.random.default_rng(0).random(data.values.shape) < 0.15] = np.nan
    data.values[:] = 100 * 2**data.values
    ours, *given = simulated(data, ["age"])
    assert_as_in_r(ours, tmp_path, *given, "+ age", "x <- log2(x)")


def test_paired_counts_have_a_term_for_each_subject(tmp_path):
    data = uneven(cohort(10, visits=2, features=200, subject_sd=2)).assign(label=["a", "b"] * 10)
    data.values[:] = np.random.default_rng(0).poisson(np.exp(4 + data.values))
    ours, *given = simulated(replace(data, kind="counts"))
    assert_as_in_r(ours, tmp_path, *given, "+ subject", VOOM)


def test_visits_are_averaged_first(tmp_path):
    ours, values, sheet = simulated(uneven(cohort(12, visits=3, features=60, subject_sd=1, effect=1)))
    means = values.groupby(sheet["subject"].to_numpy(), sort=False).mean()
    assert_as_in_r(ours, tmp_path, means, sheet.drop_duplicates("subject"))
