"""The alleles of a cohort, and how much better each model does on the people whom it was fitted on."""

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.display.curves import FALSE_RATES, roc_band
from bloodmark.display.scores import wide
from bloodmark.display.section import CHANCE_LINE, Section
from bloodmark.report.genotypes.counts import (
    carrier_table,
    class_counts,
    encoding_sizes,
    forced_errors,
    one_row_per_person,
    shared_genotypes,
)
from bloodmark.results import AnalysisResults
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.tables.genotypes.haplotypes import carries
from bloodmark.validation.cohort import Cohort
from bloodmark.validation.metrics import by_model

TRAINING, VALIDATION = "training (optimistic)", "held out"


def show_genotypes(results: AnalysisResults, section: Section) -> None:
    if results.analysis.brief or "genotypes" not in results.kind.sections:
        return
    cohort, people = results.cohort, one_row_per_person(results.cohort.data)
    show_alleles(section, people, cohort.outcome.positive)
    show_forced_errors(section, people)
    show_haplotypes(section, people, cohort, results.predictions, results.genotypes)
    if not cohort.folds:
        return
    fitted = [results.final_model(name).predict(cohort.data, repeat=1) for name in results.names]
    sides = {TRAINING: by_model(results.names, fitted), VALIDATION: results.predictions}
    show_training_gap(section, sides, cohort)
    for spec in results.asking_for("training_roc") if cohort.outcome.binary else ():
        draw_training_roc(section, spec.model.name, sides, cohort)


def show_alleles(section: Section, people: Dataset, positive: str | None) -> None:
    meaning = f" R is the percentage of {positive} who carry it, less that of the others." if positive else ""
    section.table(
        "alleles", carrier_table(people, positive), f"The carriers of each allele and KIR gene.{meaning}", 10
    )
    section.table(
        "encodings", encoding_sizes(people), "The features that each encoding makes of these people."
    )


def show_forced_errors(section: Section, people: Dataset) -> None:
    shared = shared_genotypes(people)
    if shared.empty:
        section.text("No two people of different classes share a genotype, so none forces an error.")
        return
    sizes = pd.Series(people.column("label")).value_counts().sort_index().to_dict()
    fewest, missed = forced_errors(shared, sizes)
    ceiling = np.mean([1 - missed[name] / size for name, size in sizes.items()])
    section.text(
        f"{shared.filter(regex='^n_').to_numpy().sum()} people share a genotype with someone of another class, "
        f"so any one model of these loci gets at least {fewest} of the {len(people)} wrong. Its balanced accuracy "
        f"is at most {ceiling:.3f}, which misses {', '.join(f'{n} {name}' for name, n in missed.items())}."
    )
    section.table("shared_genotypes", shared, "Genotypes found in more than one class.", shown=5)


def show_haplotypes(
    section: Section,
    people: Dataset,
    cohort: Cohort,
    predictions: pd.DataFrame,
    settings: GenotypeSettings,
) -> None:
    counts, scores = [], []
    for name, alleles in settings.haplotypes.items():
        row = class_counts(
            *carries(people, alleles, settings), people.column("label"), cohort.outcome.positive
        )
        counts.append({"haplotype": name, "alleles": " ".join(alleles)} | row)
        carriers = cohort.data.samples[carries(cohort.data, alleles, settings)[0]]
        if len(own := predictions[predictions["sample"].isin(carriers)]):
            scores.append(cohort.scorer.by(own, "model").assign(haplotype=name))
    if counts:
        caption = "People who carry all of a haplotype's alleles. Phase is unknown, so they may lie on either chromosome."
        section.table("haplotypes", pd.DataFrame(counts), caption)
    if scores:
        table = wide(pd.concat(scores), ["haplotype", "model"])
        section.table("scores_in_haplotypes", table, "Held-out scores among each haplotype's carriers.")


def show_training_gap(section: Section, predictions: dict[str, pd.DataFrame], cohort: Cohort) -> None:
    rows = [
        {"model": model, "scored_on": side} | cohort.scorer.values(own)
        for side, table in predictions.items()
        for model, own in table.groupby("model", sort=False)
    ]
    columns = ["model", "scored_on", "auroc", "balanced_accuracy", "sensitivity", "specificity"]
    table = pd.DataFrame(rows)[columns].sort_values("model", kind="stable")
    caption = (
        "Each final model on its own training samples, beside its held-out score. The gap is overfitting."
    )
    section.table("training_gap", table, caption)


def draw_training_roc(
    section: Section, model: str, predictions: dict[str, pd.DataFrame], cohort: Cohort
) -> None:
    positive = str(cohort.outcome.positive)
    sides = {side: table[table["model"] == model] for side, table in predictions.items()}
    bands = {side: roc_band(own, positive, cohort.scorer) for side, own in sides.items()}
    data = pd.concat(bands, names=["scored_on", None]).reset_index(level=0)
    caption = f"ROC of {model} with 95% bands. Dots mark its calls, at the threshold that training gave."
    with section.figure(f"training_roc_{model}", data, caption, (4.4, 4.2)) as figure:
        axes = figure.add_subplot(
            xlabel="1 - specificity", ylabel="Sensitivity", title=f"{model}: {positive}"
        )
        for (side, band), colour in zip(bands.items(), ("C2", "C0"), strict=True):
            scores = cohort.scorer.values(sides[side])
            axes.plot(FALSE_RATES, band["sensitivity"], color=colour, label=f"{side}: {scores['auroc']:.2f}")
            axes.fill_between(FALSE_RATES, band["low"], band["high"], color=colour, alpha=0.2, linewidth=0)
            axes.plot(1 - scores["specificity"], scores["sensitivity"], "o", color="C4", markeredgecolor="k")
        axes.plot([0, 1], [0, 1], **CHANCE_LINE)
        axes.legend(loc="lower right", title="AUROC")
