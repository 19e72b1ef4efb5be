"""A simulated stand-in for the paediatric MS cohort: 47 children in three classes, and 1,287 miRNAs."""

import random
from pathlib import Path

KIND = "counts"
# The paper gives only the total, and that ADHD is much the smallest class and younger than MS.
CHILDREN = {"HC": (20, 8, 15), "PedMS": (19, 13, 17), "ADHD": (8, 7, 11)}  # number, youngest, oldest
MIRNAS = 1287
# Positions, from the most abundant. The two diseases share part of their profile.
PLANTED = {"PedMS": range(0, 240, 10), "ADHD": range(160, 320, 10)}


def sheet(seed: int) -> list[dict[str, str]]:
    rng = random.Random(seed)
    return [
        {
            "sample": f"{label}{number:02}",
            "label": label,
            "age": str(rng.randint(youngest, oldest)),
            "sex": rng.choice("FM"),
        }
        for label, (children, youngest, oldest) in CHILDREN.items()
        for number in range(1, children + 1)
    ]


def write(folder: Path, rows: list[dict[str, str]], seed: int) -> None:
    import numpy as np

    from bloodmark.simulate import tables

    rng = np.random.default_rng(seed)
    names = [f"sim-miR-{1 + place // 2}-{'53'[place % 2]}p" for place in range(MIRNAS)]
    logs = 0.5 * tables.correlated_noise(rng, len(rows), MIRNAS, block=2, correlation=0.5)
    for label, places in PLANTED.items():
        tables.plant(logs, tables.column(rows, "label") == label, places, 0.8)
    shares = np.exp(logs) / np.arange(10, MIRNAS + 10) ** 2
    depths = rng.uniform(2e6, 4e6, size=(len(rows), 1))
    tables.write_table(folder, rows, names, rng.poisson(shares / shares.sum(axis=1, keepdims=True) * depths))
    tables.write_planted(folder, (names[place] for place in sorted(set().union(*PLANTED.values()))))
