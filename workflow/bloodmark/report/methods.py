"""A methods paragraph and a DOME summary, filled in from the run."""

from importlib.metadata import version

import pandas as pd

from bloodmark.audit.checks.subjects import describe_cohort
from bloodmark.audit.result import worst_first
from bloodmark.dataset import Dataset
from bloodmark.display.scores import SCHEMES, score_text
from bloodmark.display.section import Section
from bloodmark.kinds._kind import Kind
from bloodmark.paths import file_name
from bloodmark.reads.files import COLLAPSED
from bloodmark.results import AnalysisResults
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.models import ModelSettings
from bloodmark.small_rnas.composition import poor_match
from bloodmark.study.model_spec import ModelSpec
from bloodmark.validation.cohort import STATED, Cohort
from bloodmark.validation.metrics import RESAMPLES
from bloodmark.wording import counted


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
    validated = [measures, baselines, chance] if cohort.folds else []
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
