"""The demo: two libraries from each of 24 subjects, two kits, and ten real miRNAs that differ in the cases."""

import random
from pathlib import Path

KIND = "reads"
SUBJECTS, VISITS = 24, 2
KITS = ("truseq", "nextflex_v3")
MIRNAS = 200
PLANTED_RANKS = range(6, 46, 4)
READS = 20_000
# Natural logs: the spread among subjects and among a subject's samples, and the planted change.
SUBJECT_SD, SAMPLE_SD, EFFECT = 0.35, 0.15, 0.55


def sheet(seed: int) -> list[dict[str, str]]:
    """Kit, sex and age are balanced over the classes. The kit is left for the workflow to find."""
    rng = random.Random(seed)
    ages = [rng.randint(25, 70) for _ in range(SUBJECTS // 2)]
    return [
        {
            "sample": f"P{subject + 1:02}_{visit}",
            "reads": f"reads/P{subject + 1:02}_{visit}.fastq.gz",
            "label": ("case", "control")[subject % 2],
            "subject": f"P{subject + 1:02}",
            "batch": KITS[subject // 2 % 2],
            "age": str(ages[subject // 2] + rng.randint(-2, 2)),
            "sex": "FM"[subject // 4 % 2],
        }
        for subject in range(SUBJECTS)
        for visit in range(1, VISITS + 1)
    ]


def write(folder: Path, rows: list[dict[str, str]], seed: int) -> None:
    import numpy as np

    from bloodmark.simulate.reads import ranked_shares, vary, write_library
    from bloodmark.simulate.small_rnas import other_rnas, unrelated_mirnas

    rng = np.random.default_rng([seed, 1])
    mirnas, others = unrelated_mirnas(MIRNAS), other_rnas()
    sequences, shares = [*mirnas.values(), *others], np.append(ranked_shares(MIRNAS), list(others.values()))
    in_cases = np.ones(len(sequences))
    in_cases[PLANTED_RANKS] = np.exp(EFFECT * (-1) ** np.arange(len(PLANTED_RANKS)))
    of_kit = {kit: vary(shares, 0.1, rng) for kit in KITS}  # ligation bias
    of_subject = {
        row["subject"]: vary(
            of_kit[row["batch"]] * (in_cases if row["label"] == "case" else 1), SUBJECT_SD, rng
        )
        for row in rows
    }
    for row in rows:
        abundance, reads = (
            vary(of_subject[row["subject"]], SAMPLE_SD, rng),
            round(READS * rng.lognormal(0, 0.2)),
        )
        write_library(
            folder / row["reads"],
            sequences,
            abundance,
            reads,
            row["batch"],
            int(rng.integers(2**31)),
        )
    (folder / "planted.txt").write_text("".join(f"{list(mirnas)[rank]}\n" for rank in PLANTED_RANKS))
