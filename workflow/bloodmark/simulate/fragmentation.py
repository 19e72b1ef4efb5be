"""Cohorts of the fragmentation paper's design, with fewer MS patients and far fewer reads.

Dataset I: 3 RA patients, 3 controls and synthetic mixes A to E in triplicate, each prepared with two kits.
Dataset II: patients before and after treatment, each sample sequenced in four runs.
Dataset III: MS patients and controls from another laboratory, one run each.
Reads are in random order, so no fragment is better than another.
"""

from pathlib import Path

KIND = "reads"
REFERENCES = {"fasta": "annotation.fasta"}
KITS = {"NEBNext": "nebnext", "NEXTflex": "nextflex_v3"}
MIXES, DONORS = "ABCDE", 3
TREATED, RUNS, CASES = 10, 4, 6
MIRNAS, CHANGED, READS = 120, 8, 60_000
# Natural logs: the spread of each source of variation, and the planted change of each class.
SPREAD = {"batch": 0.3, "prep": 0.3, "subject": 0.4, "specimen": 0.2, "sample": 0.02}
EFFECTS = {"RA": 0.9, "MS": 0.6, "after": 0.6}


def sheet(seed: int) -> list[dict[str, str]]:
    """Each run is a sample of its own, as in the paper, and `subject` tells which belong together."""
    donors = [(label, f"{label}{n}") for label in ("RA", "RA_control") for n in range(1, DONORS + 1)]
    rows = [library("I", label, donor, donor, prep, prep) for label, donor in donors for prep in KITS]
    rows += [
        library("I", mix, f"mix{mix}", f"mix{mix}", f"{prep}{n}", prep)
        for mix in MIXES
        for prep in KITS
        for n in range(1, DONORS + 1)
    ]
    rows += [
        library("II", visit, f"P{n}", f"P{n}_{visit}", f"run{run}")
        for n in range(1, TREATED + 1)
        for visit in ("before", "after")
        for run in range(1, RUNS + 1)
    ]
    people = [(label, f"{label}{n}") for label in ("MS", "MS_control") for n in range(1, CASES + 1)]
    return rows + [library("III", label, person, person, "run1") for label, person in people]


def library(
    dataset: str, label: str, subject: str, specimen: str, run: str, prep: str = "TruSeq"
) -> dict[str, str]:
    sample = f"{specimen}_{run}"
    return {
        "sample": sample,
        "reads": f"reads/{sample}.fastq.gz",
        "label": label,
        "subject": subject,
        "batch": dataset,
        "prep": prep,
    }


def write(folder: Path, rows: list[dict[str, str]], seed: int) -> None:
    from functools import cache

    import numpy as np

    from bloodmark.simulate.reads import random_catalogue, write_library

    rng = np.random.default_rng([seed, 5])
    catalogue = random_catalogue(MIRNAS, seed)

    @cache
    def shift(source: str, name: str) -> np.ndarray:
        return rng.normal(0, SPREAD[source], MIRNAS)

    planted = {label: np.zeros(MIRNAS) for label in EFFECTS}
    for label, change in planted.items():
        change[rng.choice(MIRNAS // 3, CHANGED, replace=False)] = EFFECTS[label] * rng.choice(
            [-1, 1], CHANGED
        )
    planted |= {"before": planted["MS"], "after": planted["MS"] + planted["after"]}
    for row in rows:
        levels = row | {"specimen": row["sample"].rpartition("_")[0]}
        logs = planted.get(row["label"], 0) + sum(shift(source, levels[source]) for source in SPREAD)
        # A synthetic pool has its miRNAs in nearly equal amounts.
        abundance = np.exp(logs) * (1 if row["label"] in list(MIXES) else catalogue.abundance)
        reads, kit = round(READS * rng.lognormal(0, 0.2)), KITS.get(row["prep"], "truseq")
        write_library(
            folder / row["reads"], catalogue.sequences, abundance, reads, kit, int(rng.integers(2**31))
        )
    records = zip(catalogue.names, catalogue.sequences, strict=True)
    (folder / "annotation.fasta").write_text("".join(f">{name}\n{sequence}\n" for name, sequence in records))
