"""Calibration, decision curves and the random-effects summary against other implementations."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest
from helpers import require
from scipy.special import expit, logit
from sklearn.metrics import brier_score_loss, roc_curve

from bloodmark.display.curves import FALSE_RATES, roc_band
from bloodmark.external.decision_curves import decision_curves, net_benefit
from bloodmark.external.intercepts import likeliest_offsets
from bloodmark.external.meta_analysis import random_effects, summarise_studies
from bloodmark.validation.metrics import Scorer
from bloodmark.validation.outcome import Outcome

OUTCOME = Outcome(["a", "b"], "b")
SCORER = Scorer(OUTCOME, 1, cross_validated=False)
LOGISTIC = """
d <- read.csv(file("stdin"))
for (own in split(d, d$set)) {
  y <- own$label == "b"; x <- qlogis(own$p_b); exact <- glm.control(1e-12, 100)
  penalised <- function(b) {
    p <- plogis(b[1] + b[2] * x)
    -sum(dbinom(y, 1, p, log = TRUE)) - log(det(crossprod(cbind(1, x) * sqrt(p * (1 - p))))) / 2
  }
  slope <- if (min(x[y]) > max(x[!y])) optim(c(0, 1), penalised, control = list(reltol = 1e-15))$par[2]
           else coef(glm(y ~ x, binomial, control = exact))[2]
  cat(format(c(slope, coef(glm(y ~ offset(x), binomial, control = exact))), digits = 12), "\\n")
}
"""
METAFOR = """
d <- read.csv(file("stdin"))
for (own in split(d, d$set)) {
  exact <- list(threshold = 1e-10, stepadj = 0.5, maxiter = 5000)
  fit <- function(test) metafor::rma(own$y, sei = own$se, test = test, control = exact)
  plain <- fit("z"); widest <- min(fit("knha")$ci.lb, fit("t")$ci.lb)
  cat(format(c(plain$b, plain$ci.lb, plain$ci.ub, widest, plain$tau2, plain$I2 / 100), digits = 12), "\\n")
}
"""


def in_r(script, tables):
    require("Rscript")
    stacked = pd.concat(table.assign(set=number) for number, table in enumerate(tables))
    done = subprocess.run(["Rscript", "-e", script], input=stacked.to_csv(), capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return np.loadtxt(io.StringIO(done.stdout))


def predictions(size, slope, intercept, seed):
    """Whose true calibration line has this slope and intercept."""
    rng = np.random.default_rng(seed)
    stated = rng.normal(0, 2, size)
    labels = np.where(rng.random(size) < expit(intercept + slope * stated), "b", "a")
    columns = {"repeat": 1, "model": "m", "group": np.arange(size), "label": labels, "predicted": "a"}
    return pd.DataFrame(columns | {"p_a": expit(-stated), "p_b": expit(stated)})


def test_calibration_and_recalibration_equal_rs_logistic_regression():
    tables = [
        predictions(*given, seed=1)
        for given in [(200, 1, 0), (60, 0.3, -1), (90, 2, 3), (40, -1, 0), (30, 1e6, 0)]
    ]
    for table, (slope, intercept) in zip(tables, in_r(LOGISTIC, tables), strict=True):
        ours, truth = SCORER.values(table), table["label"] == "b"
        assert [ours["calibration_slope"], ours["calibration_intercept"]] == pytest.approx(
            [slope, intercept], abs=1e-4
        )
        assert ours["brier"] == pytest.approx(brier_score_loss(truth, table["p_b"]))
        logs = np.log(table[OUTCOME.columns].to_numpy())
        offsets = likeliest_offsets(logs, truth.to_numpy(int), np.ones(len(table)))
        assert offsets[1] - offsets[0] == pytest.approx(intercept, abs=1e-5)


def test_the_brier_score_of_three_classes_is_scikit_learns():
    rng, outcome = np.random.default_rng(0), Outcome(["a", "b", "c"])
    table = pd.DataFrame(rng.dirichlet([1, 1, 1], 60), columns=outcome.columns).assign(
        repeat=1, group=range(60), label=rng.choice(outcome.classes, 60), predicted="a"
    )
    expected = brier_score_loss(table["label"], table[outcome.columns].to_numpy())
    assert Scorer(outcome, 1).values(table)["brier"] == pytest.approx(expected)


def test_the_slopes_interval_covers_the_true_slope():
    rows = [
        SCORER.intervals(predictions(80, 1.5, 0.5, seed)).set_index("metric").loc["calibration_slope"]
        for seed in range(40)
    ]
    assert np.mean([row["ci_low"] < 1.5 < row["ci_high"] for row in rows]) >= 0.9
    assert np.median([row["ci_high"] - row["ci_low"] for row in rows]) < 2


def test_the_random_effects_summary_equals_metafors():
    rng = np.random.default_rng(0)
    tables = [
        pd.DataFrame({"y": rng.normal(1, spread, count), "se": rng.uniform(0.1, 0.6, count)})
        for count in (2, 3, 5, 20)
        for spread in (0.05, 0.5, 2)
    ]
    for table, expected in zip(tables, in_r(METAFOR, tables), strict=True):
        found = random_effects(table["y"].to_numpy(), table["se"].to_numpy())
        ours = [
            found.mean,
            *found.interval,
            found.small_sample_interval[0],
            found.tau_squared,
            found.i_squared,
        ]
        assert ours == pytest.approx(expected, abs=1e-4)


def test_studies_are_pooled_as_logits_and_a_perfect_or_undefined_one_does_no_harm():
    effects, errors = np.array([1.0, 2.2]), np.array([0.3, 0.4])
    ends = {
        name: expit(effects + side * 1.959964 * errors)
        for name, side in [("value", 0), ("ci_low", -1), ("ci_high", 1)]
    }
    scores = pd.DataFrame(ends | {"subjects": 100})
    assert logit(summarise_studies(scores, OUTCOME)[0]["value"]) == pytest.approx(
        random_effects(effects, errors).mean
    )
    scores.loc[2], scores.loc[3] = [1, 0.84, 1, 20], [np.nan, np.nan, np.nan, 20]
    summary, weights = summarise_studies(scores, OUTCOME)
    assert summary["studies"] == 3 and list(weights.index) == [0, 1, 2] and weights.idxmin() == 2
    assert summary["new_study_low"] < summary["ci_low"] < summary["value"] < summary["ci_high"] < 1
    assert summarise_studies(scores.iloc[[0, 3]], OUTCOME)[0] == {}


# Risks in steps of 0.05, so that some equal a threshold.
RISK = np.arange(60) % 20 / 20
TRUTH = np.arange(60) * 7 % 11 / 11 < RISK
# From `dca` of the Python package dcurves 1.1.7, at the thresholds 0.1, 0.25, 0.5 and 0.8, by its `prevalence`.
DCURVES = {
    "model": [0.4555556, 0.3722222, 0.2666667, 0.0333333],
    "all": [0.4444444, 0.3333333, 0.0, -1.5],
    "at 20%": [0.1288889, 0.0355556, -0.0333333, -0.1466667],
}


def test_net_benefit_equals_dcurves():
    table = pd.DataFrame({"model": "m", "label": np.where(TRUTH, "b", "a"), "p_b": RISK})
    curve = decision_curves(table, "b").set_index("threshold").loc[[0.1, 0.25, 0.5, 0.8]]
    assert curve["net_benefit"].tolist() == pytest.approx(DCURVES["model"], abs=1e-6)
    assert curve["treat_all"].tolist() == pytest.approx(DCURVES["all"], abs=1e-6)
    assert net_benefit(TRUTH, RISK, curve.index.to_numpy(), 0.2) == pytest.approx(DCURVES["at 20%"], abs=1e-6)


def test_a_stated_prevalence_gives_the_curve_of_a_population_that_has_it():
    population = predictions(200_000, 1, 0, seed=0)
    # Nine times fewer cases, with risks that are right for that.
    rare = population[(population["label"] == "a") | (population["group"] % 9 == 0)]
    rare = rare.assign(p_b=expit(logit(rare["p_b"]) - np.log(9)))
    stated = decision_curves(population, "b", prevalence=(rare["label"] == "b").mean())
    assert stated["net_benefit"].tolist() == pytest.approx(
        decision_curves(rare, "b")["net_benefit"].tolist(), abs=0.002
    )


def test_the_roc_band_surrounds_scikit_learns_curve():
    table = predictions(100, 1, 0, seed=2).round(1)
    band = roc_band(table, "b", SCORER)
    expected = np.interp(FALSE_RATES, *roc_curve(table["label"] == "b", table["p_b"])[:2])
    assert band["sensitivity"].tolist() == pytest.approx(expected)
    assert (band["low"] < band["sensitivity"])[5:50].all() and (band["sensitivity"] < band["high"])[
        5:30
    ].all()
