"""A stand-in for the PBMC paper's cohort: its classes, split, ages and two platforms, on invented probes.

Planted, a gene set each: probes that move in MS, in CIS, in both progressive forms, and in each alone.
"""

import random
from pathlib import Path

from bloodmark.io.tsv import write_rows

KIND = "microarray"
REFERENCES = {"probe_map": "probe_map.tsv", "gene_sets": "gene_sets.gmt"}
# Women and men in the training and the test cohort, the mean and standard deviation of age, and the share of
# the class on the older platform.
CLASSES = {
    "CIS": ((25, 23), (4, 5), 34, 10, 46 / 57),
    "RRMS": ((44, 29), (22, 13), 38, 10, 47 / 108),
    "SPMS": ((10, 8), (4, 4), 52, 12, 21 / 26),
    "PPMS": ((16, 9), (5, 5), 52, 11, 23 / 35),
    "HC": ((23, 19), (10, 8), 32, 9, 39 / 60),
    "OND": ((7, 11), (2, 7), 44, 13, 0),
}
PLATFORMS = ("HumanRef-8 v2", "HumanHT-12 v4")
REPLICATES = 23
PROBES, EXPRESSED, SET_SIZE, SETS = 1500, 1000, 20, 75
PLANTED = {
    "MS": (("RRMS", "SPMS", "PPMS"), 0.8),
    "CIS": (("CIS",), 0.7),
    "progressive": (("SPMS", "PPMS"), 0.8),
    "PPMS": (("PPMS",), 0.9),
    "SPMS": (("SPMS",), 0.9),
}
BACKGROUND, BACKGROUND_SD = 100, 8


def sheet(seed: int) -> list[dict[str, str]]:
    rng = random.Random(seed)
    people = [
        {
            "label": label,
            "split": split,
            "batch": PLATFORMS[rng.random() >= older_share],
            "sex": sex,
            "age": str(max(18, round(rng.gauss(age, spread)))),
        }
        for label, (*cohorts, age, spread, older_share) in CLASSES.items()
        for split, sizes in zip(("train", "test"), cohorts, strict=True)
        for sex, size in zip(("female", "male"), sizes, strict=True)
        for _ in range(size)
    ]
    rng.shuffle(people)
    rows = [{"sample": f"sim{n:03}", "subject": f"sim{n:03}", **row} for n, row in enumerate(people, start=1)]
    older = [row for row in rows if row["batch"] == PLATFORMS[0] and row["split"] == "train"]
    return rows + [
        row | {"sample": f"{row['sample']}r", "batch": PLATFORMS[number % 2]}
        for number, row in enumerate(rng.sample(older, REPLICATES))
    ]


def probe(index: int) -> str:
    return f"SIM_{index + 1:05}"


def write(folder: Path, rows: list[dict[str, str]], seed: int) -> None:
    """An Illumina export: raw intensities, each with its detection p-value."""
    import numpy as np
    from scipy.special import ndtr

    from bloodmark.simulate.tables import column, level_effects, plant, write_planted, write_table

    rng = np.random.default_rng(seed)
    values = level_effects(rng, column(rows, "subject"), PROBES)
    values += level_effects(rng, column(rows, "subject"), 6) @ rng.normal(0, 0.2, (6, PROBES))
    for number, (labels, size) in enumerate(PLANTED.values()):
        plant(values, np.isin(column(rows, "label"), labels), number * SET_SIZE + np.arange(SET_SIZE), size)
    values += 1.5 * level_effects(rng, column(rows, "batch"), PROBES) + rng.normal(0, 0.3, values.shape)
    signal = np.exp2(rng.normal(9, 1.5, PROBES) + 0.35 * values) * (np.arange(PROBES) < EXPRESSED)
    signal += rng.normal(0, BACKGROUND_SD, signal.shape)
    intensities = (BACKGROUND + signal) * rng.lognormal(0, 0.2, (len(rows), 1))
    pairs = np.stack([intensities.round(1), ndtr(-signal / BACKGROUND_SD).round(4)], axis=1)
    columns = [
        {"sample": f"{row['sample']}.{part}"} for row in rows for part in ("AVG_Signal", "Detection Pval")
    ]
    write_table(folder, columns, [probe(index) for index in range(PROBES)], pairs.reshape(-1, PROBES))
    write_planted(folder, map(probe, range(len(PLANTED) * SET_SIZE)))
    write_genes(folder / REFERENCES["probe_map"], folder / REFERENCES["gene_sets"])


def write_genes(probe_map: Path, gene_sets: Path) -> None:
    genes = [f"GENE{index + 1}" for index in range(PROBES)]
    write_rows(("ID", "Gene Symbol"), [(probe(index), gene) for index, gene in enumerate(genes)], probe_map)
    names = [f"planted in {name}" for name in PLANTED] + [
        f"unrelated set {n}" for n in range(len(PLANTED), SETS)
    ]
    gene_sets.write_text(
        "".join(
            "\t".join([name, "simulated", *genes[number * SET_SIZE : (number + 1) * SET_SIZE]]) + "\n"
            for number, name in enumerate(names)
        )
    )
