"""Small genotype cohorts, made in memory."""

import numpy as np
import pandas as pd

from bloodmark.dataset import Dataset
from bloodmark.io.alleles import ascending


def genotypes(columns, labels=None):
    """From each locus's pairs, such as "01 02" or "01 -", and each KIR gene's calls."""
    features, blocks = [], []
    for name, cells in columns.items():
        if name.startswith("KIR"):
            features.append(name)
            blocks.append([[cell] for cell in cells])
        else:
            features += [f"{name}_1", f"{name}_2"]
            pairs = [["" if a == "-" else f"{name}*{a}" for a in cell.split()] for cell in cells]
            blocks.append([sorted(pair, key=ascending) for pair in pairs])
    values = np.hstack(blocks)
    ids = np.array([f"p{row}" for row in range(len(values))])
    design = {"sample": ids, "subject": ids, "group": ids, "label": "" if labels is None else labels}
    sheet = pd.DataFrame(design | {"batch": "", "split": "train", "stratum": ""})
    return Dataset("genotypes", values, np.array(features), ids, sheet=sheet)


def random_cohort(seed, size=60, classes=("case", "control"), untyped=0.05, alleles=12):
    """Random labels, common and rare alleles, and gaps."""
    rng = np.random.default_rng(seed)
    names = ["-", *(f"{number:02}" for number in range(1, alleles + 1))]
    shares = 1 / np.arange(1, alleles + 1) ** 1.7
    shares = [untyped, *(1 - untyped) * shares / shares.sum()]
    columns = {locus: [" ".join(pair) for pair in rng.choice(names, (size, 2), p=shares)] for locus in "AB"}
    columns["KIR2DL1"] = rng.choice(["", "0", "1"], size, p=[untyped, 0.3, 0.7 - untyped])
    return genotypes(columns, rng.permutation(np.resize([*classes, classes[-1]], size)))
