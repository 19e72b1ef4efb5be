"""A methods paragraph and a DOME summary, filled in from the run."""

from importlib.metadata import version
from typing import Any

import pandas as pd

from bloodmark.evaluation.audit.baselines import MAJORITY
from bloodmark.evaluation.audit.evidence import Evidence
from bloodmark.evaluation.audit.finding import counted, joined, with_interval
from bloodmark.evaluation.audit.subjects import describe_cohort
from bloodmark.evaluation.metrics import RESAMPLES
from bloodmark.models.recipe import Recipe
from bloodmark.paths import file_name
from bloodmark.report.performance import SCHEMES
from bloodmark.report.section import Section
from bloodmark.study.settings.analysis import Analysis
from bloodmark.tsv import cell

KINDS = {
    "reads": "sequencing reads",
    "counts": "a table of counts",
    "microarray": "microarray intensities",
    "analytes": "a table of analytes",
    "genotypes": "genotypes",
}
ALGORITHMS = {
    "auto": "a blend of ridge discriminants and a random forest, weighted and calibrated on inner folds",
    "logistic": "ridge logistic regression",
    "rf": "a random forest",
    "extra_trees": "extremely randomised trees",
    "lda_rf": "linear discriminant analysis followed by a random forest",
    "mlp": "a multilayer perceptron",
    "svm_rfe": "an RBF support vector machine after recursive feature elimination",
    "lstm": "an LSTM network over the abundant reads",
    "ft": "a functional tree",
    "adaboost_ft": "Real AdaBoost of functional trees",
    "tree": "a decision tree",
    "naive_bayes": "naive Bayes",
    "tree_vote": "a vote of decision trees over several genotype encodings",
}


def show_methods(
    part: Section,
    evidence: Evidence,
    analysis: Analysis,
    recipes: list[Recipe],
    reads: dict[str, Any],
    qc: pd.DataFrame,
) -> None:
    """`reads` holds the settings of that name, and `qc` is qc.tsv as text."""
    question = evidence.question
    data = f"The data were {'simulated ' * part.simulated}{KINDS[question.data.kind]}. {describe_cohort(evidence.sheet)}"
    features = describe_features(evidence, analysis, reads, qc)
    preparation = describe_preparation(recipes[0])
    models = f"The model{'s were' if len(recipes) > 1 else ' was'} {'; '.join(map(describe_model, recipes))}."
    splits = describe_splits(evidence, analysis)
    measures = (
        "Each repeat's held-out predictions were pooled and scored, and the repeats averaged; 95% intervals come "
        f"from {RESAMPLES:,} resamples of subjects within classes, are widened for small cohorts and for the "
        "training data that folds share, and are no narrower than a Wilson interval."
    )
    baselines, chance = describe_baselines(evidence), describe_permutations(evidence)
    versions = " and ".join(f"{name} {version(name)}" for name in ("bloodmark", "scikit-learn"))
    software = f"The analysis used {versions}, with seed {recipes[0].seed}."
    validated = [measures, baselines, chance] if question.folds else []
    validated += [finding.message for finding in evidence.findings if finding.level == "invalid"]
    part.text(" ".join(filter(None, [data, features, preparation, models, splits, *validated, software])))
    folder = file_name(analysis.name)
    rows = [
        ("Data", "Provenance", data),
        ("Data", "Splits and their independence", splits),
        ("Data", "Availability", "For the authors to state. predictions.tsv gives each sample's folds."),
        ("Optimisation", "Algorithms and parameters", models),
        ("Optimisation", "Features", features),
        ("Optimisation", "Encoding", preparation),
        ("Optimisation", "Fitting", chance or "No permutation test was run."),
        (
            "Optimisation",
            "Availability of settings",
            f"{software} folds/{folder}/ holds what each fold chose.",
        ),
        ("Model", "Output", f"The probability of each class: {', '.join(question.classes)}."),
        (
            "Model",
            "Interpretability",
            "Not reported." if analysis.brief else "biomarkers.tsv ranks the features.",
        ),
        ("Model", "Availability", f"models/{folder}/ holds each final model, for `bloodmark predict`."),
        ("Evaluation", "Measures and confidence", measures if question.folds else "None."),
        ("Evaluation", "Comparison", baselines or "No baseline was fitted."),
        ("Evaluation", "Result", describe_result(evidence)),
    ]
    caption = (
        "A summary under the headings of the DOME recommendations (Data, Optimisation, Model, Evaluation)."
    )
    part.table("dome", pd.DataFrame(rows, columns=["area", "item", "this run"]), caption)


def describe_features(evidence: Evidence, analysis: Analysis, reads: dict[str, Any], qc: pd.DataFrame) -> str:
    data = evidence.question.data
    count = f"{len(data.features):,}"
    if data.kind == "genotypes":
        return f"Each sample had {count} columns of alleles or genes."
    if data.kind != "reads":
        same = "" if analysis.merge_by == "subject" else f" with the same {analysis.merge_by}"
        merged = f" A subject's rows{same} were averaged into one sample." if analysis.merge_by else ""
        return f"Each sample had {count} features before any filter.{merged}"
    qc = qc[qc["sample"].isin(evidence.sheet["sample"].map(cell))]
    collapsed, trimmed = (qc["input"] == "collapsed").sum(), (qc["adapter"] != "").sum()
    engine = "Trimmomatic" if reads["engine"] == "tools" else "bloodmark"
    steps = {
        f"{collapsed} of the {len(qc)} libraries came as collapsed sequences with counts.": collapsed,
        f"{engine} removed adapters from {trimmed} of the {len(qc)} libraries, as laid out in qc.tsv.": trimmed,
        "No adapter was removed.": not trimmed,
        f"Inserts under {reads['min_length']} nt were dropped.": True,
        f"Inserts over {reads['max_length']} nt were dropped.": reads["max_length"],
        "Only the start of each run was read.": reads["first"],
        "Reads with the same insert and UMI counted once.": (qc["counted"] == "molecules").all(),
    }
    features = f"{reads['k']}-mers" if reads["features"] == "kmers" else "sequences"
    sentences = [step for step, done in steps.items() if done]
    sentences.append(f"The features were {count} distinct {features}.")
    if (blocks := analysis.fragments.blocks) > 1:
        use = analysis.fragments.use
        used = "all were used, with their predictions averaged" if use == "all" else f"number {use} was used"
        sentences.append(f"Each library was cut into {blocks} blocks, of which {used}.")
    return " ".join(sentences)


def describe_preparation(recipe: Recipe) -> str:
    settings, kind = recipe.preprocess, recipe.kind
    counts, arrays = kind in ("reads", "counts"), kind == "microarray"
    logged = {None: "log2" if counts else "log2 where needed", True: "log2", False: ""}[settings.log]
    steps = {
        "numeric": {
            f"keeping features seen in {settings.min_samples} or more samples": counts,
            f"keeping at most the {settings.max_features:,} most abundant": kind == "reads",
            "counts per million": counts and settings.depth,
            "background subtraction": arrays and settings.background,
            "quantile normalisation": arrays and settings.quantile,
            logged: bool(logged),
            "ComBat without labels": settings.combat,
            "imputation of any missing values": kind != "reads",
            "standardisation": settings.standardise,
        },
        "own": {"the model's own weighting of raw counts or reads": True},
        "genotypes": {"coding the copies of each allele": True},
    }["genotypes" if kind == "genotypes" else "numeric" if recipe.takes == "numeric" else "own"]
    named = ", ".join(step for step, used in steps.items() if used)
    return f"All preprocessing was fitted on each training fold alone (for {recipe.model.name}: {named})."


def describe_model(recipe: Recipe) -> str:
    model = recipe.model
    details = {
        ALGORITHMS.get(model.model, model.model): True,
        ", ".join(f"{name} = {value}" for name, value in model.params.items()): model.params,
        f"on a fixed panel of {len(model.features)} features": model.features,
        f"with the covariates {', '.join(model.covariates)}": model.covariates,
        f"after {model.select} feature selection": model.select,
        f"with {model.oversample} oversampling": model.oversample,
        f"{', '.join(model.grid)} tuned for {model.objective} on {model.inner_folds} inner folds": model.grid,
        "its threshold tuned on inner folds": model.tune_threshold,
    }
    return f"{model.name} ({', '.join(text for text, used in details.items() if used)})"


def describe_splits(evidence: Evidence, analysis: Analysis) -> str:
    question = evidence.question
    if not question.folds:
        return "A class had too few independent subjects for validation."
    repeats, folds = max(fold[:2] for fold in question.folds)
    kfold = f"{counted(repeats, 'repeat')} of stratified {folds}-fold cross-validation"
    scheme = SCHEMES.get(analysis.validation.scheme, kfold).format(repeats=repeats)
    text = (
        f"Validation was by {scheme}, with all of a subject's samples on one side of every split, inner ones "
        "included."
    )
    if pairs := len(evidence.tables["copies"]):
        text += f" Near copies, found without labels ({counted(pairs, 'pair')}), counted as one subject."
    if question.held_out is not None:
        text += (
            f" A test split of {len(set(question.held_out.samples))} samples was set aside and scored once."
        )
    return text


def describe_baselines(evidence: Evidence) -> str:
    if "baselines" not in evidence.tables:
        return ""
    fitted = [
        name for name in evidence.tables["baselines"]["model"] if name not in (*evidence.models, MAJORITY)
    ]
    others = f" and with ridge logistic regressions on {joined(fitted)}" if fitted else ""
    return f"Each model was compared with the majority class{others}."


def describe_permutations(evidence: Evidence) -> str:
    if (test := evidence.permutations) is None:
        return ""
    return (
        f"The whole {evidence.models[0]} pipeline was refitted to {len(test.shuffled)} permutations of the subjects' "
        f"labels within fixed folds, under a sequential stopping rule (p = {test.p:.2g})."
    )


def describe_result(evidence: Evidence) -> str:
    if invalid := [finding.message for finding in evidence.findings if finding.level == "invalid"]:
        return invalid[0]
    aurocs = evidence.metrics[evidence.metrics["metric"] == "auroc"]
    scores = [
        f"{row.model}: AUROC {with_interval(row.value, row.ci_low, row.ci_high)}."
        for row in aurocs.itertuples()
    ]
    cautions = sum(finding.level == "caution" for finding in evidence.findings)
    return f"{' '.join(scores) or 'Not estimable.'} The audit raised {counted(cautions, 'caution')}."
