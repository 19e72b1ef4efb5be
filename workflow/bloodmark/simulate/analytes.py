"""A simulated stand-in for the motor neuron disease cohort: 692 visits of 55 patients, 108 analytes.

A later cohort of 11 patients, with 34 visits, is the test split.
"""

import random
from pathlib import Path

KIND = "analytes"
COHORTS = [
    ("ALS", "train", 35, 408),
    ("LMND", "train", 20, 284),
    ("ALS", "test", 6, 18),
    ("LMND", "test", 5, 16),
]
ANALYTES = 108
DIAGNOSTIC = [0, 9, 18, 27, 36, 45]
PROGNOSTIC = [54, 63, 72, 81, 90]
ECHOES = [1, 2, 3]  # near copies of the first analyte, as haematocrit is of haemoglobin


def sheet(seed: int) -> list[dict[str, str]]:
    rng = random.Random(seed)
    rows = []
    for label, split, patients, visits in COHORTS:
        for patient in range(patients):
            subject = f"{label}-{split}-{patient + 1:02}"
            rate = rng.uniform(0.55, 0.9) if patient % 5 in (1, 3) else rng.uniform(0.35, 0.46)
            # As in the paper, 31 patients are seen in their first year, and none of the later cohort is seen early.
            early = split == "train" and patient % 9 < 5
            first = rng.randint(4, 11) if early else rng.randint(15 if split == "train" else 40, 45)
            for visit in range(visits // patients + (patient < visits % patients)):
                months = first + 3 * min(visit, 2) + 6 * max(visit - 2, 0)
                score = max(0, round(48 - rate * months))
                rows.append(
                    {
                        "sample": f"{subject}-v{visit + 1:02}",
                        "subject": subject,
                        "label": label,
                        "split": split,
                        "months_from_onset": str(months),
                        "alsfrs_r": str(score),
                        "progression_rate": f"{(48 - score) / months:.3f}",
                    }
                )
    return rows


def write(folder: Path, rows: list[dict[str, str]], seed: int) -> None:
    import numpy as np

    from bloodmark.simulate import tables

    rng = np.random.default_rng(seed)
    names = [f"analyte_{place + 1:03}" for place in range(ANALYTES)]
    logs = 0.7 * tables.level_effects(rng, tables.column(rows, "subject"), ANALYTES)
    logs += 0.7 * tables.correlated_noise(rng, len(rows), ANALYTES, block=9, correlation=0.4)
    tables.plant(logs, tables.column(rows, "label") == "ALS", DIAGNOSTIC, 1.1)
    tables.plant(logs, tables.column(rows, "progression_rate").astype(float) >= 0.5, PROGNOSTIC, 1.5)
    logs[:, ECHOES] = logs[:, :1] + 0.2 * rng.normal(size=(len(rows), len(ECHOES)))
    values = 10 ** rng.uniform(-1, 3, ANALYTES) * np.exp(rng.uniform(0.1, 0.6, ANALYTES) * logs)
    values[rng.random(values.shape) < 0.02] = np.nan
    tables.write_table(folder, rows, names, values)
    tables.write_planted(folder, (names[place] for place in sorted(DIAGNOSTIC + PROGNOSTIC + ECHOES)))
