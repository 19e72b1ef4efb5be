"""A methods paragraph, a DOME summary and a TRIPOD+AI checklist, filled in from the run."""

from importlib.metadata import version

import pandas as pd

from bloodmark.audit.checks.subjects import describe_cohort
from bloodmark.audit.result import worst_first
from bloodmark.dataset import Dataset
from bloodmark.display.scores import SCHEMES, score_text
from bloodmark.display.section import Section
from bloodmark.errors import listed
from bloodmark.external.sections import held_out_studies_sentence
from bloodmark.kinds._kind import Kind
from bloodmark.paths import file_name
from bloodmark.reads.files import COLLAPSED
from bloodmark.report.tripod import Answer, show_tripod
from bloodmark.results import AnalysisResults
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.models import ModelSettings
from bloodmark.small_rnas.composition import poor_match
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import STATED, Cohort
from bloodmark.validation.learner import Learner
from bloodmark.validation.metrics import RESAMPLES
from bloodmark.wording import counted, joined

THRESHOLDS = (
    "The threshold for 90% specificity was set on inner folds of the training samples. Calibration was measured by "
    "the Brier score and by the slope and intercept of a logistic regression on the predicted log odds."
)
STUDIES = (
    "Each study was also scored by a model trained on the others, and the logit AUROCs of two or more were pooled "
    "in a random-effects meta-analysis by restricted maximum likelihood."
)


def show_methods(results: AnalysisResults, part: Section) -> None:
    cohort, analysis, specs = results.cohort, results.analysis, results.specs
    findings, kept = worst_first(results.kept("audit")), results.kept("methods")
    said = dict(zip(kept["topic"], kept["sentence"], strict=True)) if len(kept) else {}
    simulated = "simulated " if part.simulated else ""
    data = f"The data were {simulated}{results.kind.description}. {describe_cohort(cohort.data.design)}"
    features = describe_reads(results) if results.kind.table is None else describe_table(results)
    preparation = describe_preprocessing(specs[0], results.kind)
    models = f"The model{'s were' if len(specs) > 1 else ' was'} {'; '.join(map(describe_model, analysis.models))}."
    splits = describe_splits(cohort, analysis, said.get("splits"))
    measures = (
        "Each repeat's held-out predictions were pooled and scored, and the repeats averaged; 95% intervals come "
        f"from {RESAMPLES:,} resamples of subjects within classes, are widened for small cohorts and for the "
        "training data that folds share, and are no narrower than a Wilson interval."
    )
    baselines, chance = said.get("comparison", ""), said.get("chance", "")
    versions = " and ".join(f"{name} {version(name)}" for name in ("bloodmark", "scikit-learn"))
    software = f"The analysis used {versions}, with seed {specs[0].seed}."
    studies = "" if results.scored("study_metrics").empty else STUDIES
    compared = " ".join(filter(None, [baselines, said.get("clinical")]))
    validated = [measures, THRESHOLDS, studies, compared, chance] if cohort.folds else []
    validated += findings["message"][findings["level"] == "invalid"].tolist()
    sentences = [data, features, preparation, models, splits, *validated, said.get("differential"), software]
    part.text(" ".join(filter(None, sentences)))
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
        ("Model", "Output", f"The probability of each class: {', '.join(cohort.outcome.classes)}."),
        (
            "Model",
            "Interpretability",
            "Not reported." if analysis.brief else "biomarkers.tsv ranks the features.",
        ),
        ("Model", "Availability", f"models/{folder}/ holds each final model, for `bloodmark predict`."),
        ("Evaluation", "Measures and confidence", measures if cohort.folds else "None."),
        ("Evaluation", "Comparison", baselines or "No baseline was fitted."),
        ("Evaluation", "Result", describe_result(results.metrics, findings)),
    ]
    caption = (
        "A summary under the headings of the DOME recommendations (Data, Optimisation, Model, Evaluation)."
    )
    part.table("dome", pd.DataFrame(rows, columns=["area", "item", "this run"]), caption)
    curves = "" if analysis.brief else "ROC, calibration and decision curves were drawn."
    evaluation = " ".join(filter(None, [measures, THRESHOLDS, curves, compared]))
    answers = {
        "5a": Answer(data),
        "7": Answer(f"{preparation} qc.tsv describes each sample."),
        "9b": Answer(features),
        "12a": Answer(f"{splits} {studies}".strip(), whole=True),
        "12b": Answer(preparation, whole=True),
        "12c": Answer(f"{models} {splits}"),
        "12d": Answer(studies, whole=True) if studies else Answer("No study or centre was held out."),
        "12e": Answer(evaluation if cohort.folds else "None.", whole=True),
        "18f": Answer(f"{software} The report lists every setting."),
    }
    show_tripod(part, answers | design_answers(results) | result_answers(results, findings))


def design_answers(results: AnalysisResults) -> dict[str, Answer]:
    """By TRIPOD+AI item."""
    cohort, analysis = results.cohort, results.analysis
    outcome, folder = cohort.outcome, f"models/{file_name(analysis.name)}/"
    counts = f"Training: {describe_cohort(cohort.data.design)}"
    if cohort.held_out is not None:
        counts += f" Test split: {describe_cohort(cohort.held_out.design)}"
    withheld = (
        f" Left out as near copies of test samples, or as from their subjects: {listed(cohort.withheld)}."
    )
    listing = [model.name for model in analysis.models if model.features is not None]
    chosen = (
        f"The features of {joined(listing)} were listed before the run."
        if listing
        else "Every measured feature was a candidate."
    )
    gaps = (
        "imputed from the training samples of each fold" if results.kind.numeric and results.kind.fill else ""
    )
    calls = " ".join(describe_calls(spec, results) for spec in results.specs)
    cut = f", cut at {analysis.threshold.at:g}" if analysis.threshold else ""
    return {
        "4": Answer(f"A model was developed to distinguish {outcome.task}."),
        "8a": Answer(
            f"The outcome was the sheet's column {analysis.label_column!r}{cut}: {joined(outcome.classes)}."
        ),
        "9a": Answer(f"{chosen} Any filter or selection was fitted within each training fold."),
        "10": Answer(counts),
        "11": Answer(
            "Samples without a label were left out."
            + (f" Missing values were {gaps}." if gaps and results.kind.table else "")
            + (withheld if cohort.withheld else "")
        ),
        "12f": Answer("This run updated no model. Report any later use of `bloodmark recalibrate`."),
        "12g": Answer(f"By the fitted models, as `bloodmark predict` applies those in {folder}.", whole=True),
        "13": Answer(" ".join(describe_imbalance(spec) for spec in results.specs)),
        "15": Answer(
            f"The probability of each class, and a call. {calls} "
            "The threshold for 90% specificity comes from inner folds, and is saved with the model.",
            whole=True,
        ),
        "20a": Answer(counts),
        "21": Answer(f"{counts} predictions.tsv gives each fold's samples.", whole=True),
        "22": Answer(f"{folder} holds each final model with its preprocessing, for `bloodmark predict`."),
        "27a": Answer(
            "`bloodmark predict` refuses samples that lack too many features, and flags those unlike the training samples."
        ),
    }


def describe_imbalance(spec: ModelSpec) -> str:
    name, params = spec.model.name, Learner(spec).estimator().get_params()
    if spec.model.oversample:
        return (
            f"{name}: {spec.model.oversample} oversampling within each training fold, with no recalibration."
        )
    weights = [f"{key} = {params[key]}" for key in ("class_weight", "priors", "sampling") if params.get(key)]
    return f"{name}: no oversampling{''.join(f'; {weight}' for weight in weights)}."


def describe_calls(spec: ModelSpec, results: AnalysisResults) -> str:
    if spec.model.tune_threshold:
        return f"{spec.model.name} calls from a threshold that was tuned on inner folds."
    if Learner(spec).call_shares(results.cohort.data.column("label")) is None:
        return f"{spec.model.name} calls the class that it favours most."
    return (
        f"{spec.model.name} calls the class whose probability most exceeds its share of the training samples."
    )


def result_answers(results: AnalysisResults, findings: pd.DataFrame) -> dict[str, Answer]:
    """By TRIPOD+AI item. An invalid study's quote no score."""
    result, subgroups = describe_result(results.metrics, findings), results.analysis.subgroups
    valid = not (findings["level"] == "invalid").any()
    by_subgroup = f"Scores are also given by {joined(subgroups)}." if subgroups else ""
    studies = held_out_studies_sentence(results).strip() if valid else ""
    answers = {
        "14": Answer(by_subgroup),
        "20b": Answer("" if results.analysis.brief else "The report's Cohort section describes each class."),
        "23a": Answer(
            f"{result} {by_subgroup or 'No subgroup was scored.'}", whole=valid and bool(subgroups)
        ),
        "23b": Answer(f"{studies} See study_metrics.tsv.", whole=True)
        if studies
        else Answer("Not examined."),
        "26": Answer(" ".join(findings["message"][findings["level"] != "ok"])),
    }
    if results.cohort.held_out is not None or studies:
        shifts = "The report gives the held-out samples' classes, their distance from training and the features that moved."
        answers |= {"16": Answer(shifts), "20c": Answer(shifts)}
    return answers


def describe_table(results: AnalysisResults) -> str:
    count, merge_by = f"{len(results.cohort.data.features):,}", results.analysis.merge_by
    if not results.kind.numeric:
        return f"Each sample had {count} columns of alleles or genes."
    same = "" if merge_by == "subject" else f" with the same {merge_by}"
    merged = f" A subject's rows{same} were averaged into one sample." if merge_by else ""
    return f"Each sample had {count} features before any filter.{merged}"


def describe_reads(results: AnalysisResults) -> str:
    data, reads, fragments = results.cohort.data, results.reads, results.analysis.fragments
    qc = results.quality[results.quality["sample"].isin(data.samples)]
    sentences = []
    if collapsed := (qc["input"] == COLLAPSED).sum():
        sentences.append(f"{collapsed} of the {len(qc)} libraries came as collapsed sequences with counts.")
    if trimmed := (qc["adapter"] != "").sum():
        engine = "Trimmomatic" if reads.engine == "tools" else "bloodmark"
        sentences.append(
            f"{engine} removed adapters from {trimmed} of the {len(qc)} libraries, as laid out in qc.tsv."
        )
    else:
        sentences.append("No adapter was removed.")
    sentences.append(f"Inserts under {reads.min_length} nt were dropped.")
    if reads.max_length:
        sentences.append(f"Inserts over {reads.max_length} nt were dropped.")
    if reads.first:
        sentences.append("Only the start of each run was read.")
    if data.notes["counting"]["molecules"]:
        sentences.append("Reads with the same insert and UMI counted once.")
    if results.small_rnas and not poor_match(counted := Dataset.load(results.small_rnas)):
        sentences.append(
            f"Each insert was assigned to one small RNA of {counted.notes['reference']}, allowing one substitution "
            "or three added 3' bases."
        )
    features = {"kmers": f"{reads.k}-mers", "molecules": "small RNAs"}.get(reads.features, "sequences")
    sentences.append(f"The features were {len(data.features):,} distinct {features}.")
    if fragments.blocks > 1:
        use = fragments.use
        used = "all were used, with their predictions averaged" if use == "all" else f"number {use} was used"
        sentences.append(f"Each library was cut into {fragments.blocks} blocks, of which {used}.")
    return " ".join(sentences)


def describe_preprocessing(spec: ModelSpec, kind: Kind) -> str:
    raw = spec.input_type in ("counts", "reads")
    steps = (
        ["the model's own weighting of raw counts or reads"]
        if raw
        else kind.describe_preprocessing(spec.preprocess)
    )
    if spec.model.traits.locked:
        relative = ["log2 ratios to the mean of the most stable abundant features"] * (
            spec.input_type == "quantities"
        )
        steps = [*(relative or ["log2 where needed"]), "winsorising", "imputation by the mean"]
    return f"All preprocessing was fitted on each training fold alone (for {spec.model.name}: {', '.join(steps)})."


def describe_model(model: ModelSettings) -> str:
    details = [model.traits.description, *(f"{name} = {value}" for name, value in model.params.items())]
    if model.features:
        details.append(f"on a fixed panel of {len(model.features)} features")
    if model.covariates:
        details.append(
            f"with {'only ' if model.covariates_alone else ''}the covariates {', '.join(model.covariates)}"
        )
    if model.select:
        details.append(f"after {model.select} feature selection")
    if model.oversample:
        details.append(f"with {model.oversample} oversampling")
    if model.grid:
        details.append(
            f"{', '.join(model.grid)} tuned for {model.objective} on {model.inner_folds} inner folds"
        )
    if model.tune_threshold:
        details.append("its threshold tuned on inner folds")
    return f"{model.name} ({', '.join(details)})"


def describe_splits(cohort: Cohort, analysis: Analysis, copies: str | None) -> str:
    if not cohort.folds:
        return "A class had too few independent subjects for validation."
    repeats, folds = max(fold[:2] for fold in cohort.folds)
    kfold = f"{counted(repeats, 'repeat')} of stratified {folds}-fold cross-validation"
    scheme = SCHEMES.get(analysis.validation.scheme, kfold).format(repeats=repeats)
    text = (
        f"Validation was by {scheme}, with all of a subject's samples on one side of every split, inner ones "
        "included."
    )
    if cohort.subjects_from != STATED:
        assumed = "Each sample was taken to be from a different subject."
        text += (
            f" Subjects were identified from {cohort.subjects_from}."
            if cohort.subjects_from
            else f" {assumed}"
        )
    if copies:
        text += f" {copies}"
    if cohort.held_out is not None:
        text += f" A test split of {len(set(cohort.held_out.samples))} samples was set aside and scored once."
    return text


def describe_result(metrics: pd.DataFrame, findings: pd.DataFrame) -> str:
    if len(invalid := findings["message"][findings["level"] == "invalid"]):
        return invalid.iloc[0]
    scores = [
        f"{model}: AUROC {score_text(own, 'auroc', '95% interval ')}."
        for model, own in metrics.groupby("model", sort=False)
    ]
    cautions = (findings["level"] == "caution").sum()
    return f"{' '.join(scores) or 'Not estimable.'} The audit raised {counted(cautions, 'caution')}."
