"""Real cohorts whose label follows something that the sheet does not list."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from audit_cohorts import dataset
from table_files import read

from bloodmark.audit.checks.haemolysis import judge_haemolysis
from bloodmark.audit.confounding import confounding_findings, judge_factors
from bloodmark.audit.factors import measured_factors
from bloodmark.audit.haemolysis import haemolysis_factor
from bloodmark.kinds import kind_named
from bloodmark.settings.genotypes import GenotypeSettings
from bloodmark.settings.tables import TableSettings


def sheet_of(folder):
    sheet = pd.read_csv(folder / "samples.tsv", sep="\t", dtype=str)
    return sheet.assign(group=sheet["subject"])


def test_a_source_file_is_a_batch(data):
    folder, kind = data / "tables/array_ra_synovium_2studies", kind_named("microarray")
    sheet = sheet_of(folder)
    table = kind.read(
        sorted(folder.glob("GSE*")), sheet["sample"].tolist(), TableSettings(), GenotypeSettings()
    )
    factors = [f for f in measured_factors(kind.sample_quality(table), sheet["sample"]) if "file" in f.name]
    for labels, expected in ((sheet["batch"], "invalid"), (sheet["label"], "ok")):
        [(level, message)] = confounding_findings(
            judge_factors(factors, sheet.assign(label=labels)), "measured"
        )
        assert level == expected and "the source file" in message


def test_a_small_but_consistent_difference_in_haemolysis_is_a_caution(data):
    folder = data / "tables/mirna_ibd_germany"
    sheet = sheet_of(folder).replace({"label": {"CD": "IBD", "UC": "IBD"}})
    table = replace(read(folder / "matrix.tsv.gz", "counts", sheet["sample"].tolist()), sheet=sheet)
    level, message = judge_haemolysis(haemolysis_factor(table), sheet)
    assert level == "caution" and "differs between the classes" in message


@pytest.mark.parametrize("steady", ["Hsa-Mir-23-P1_3p", "Hsa-Mir-23-P3_3p", "hsa-miR-23a-3p"])
def test_haemolysis_is_found_under_either_database_s_names(steady):
    names = ["Hsa-Mir-451_5p", "Hsa-Mir-451_3p*", "Hsa-Mir-23-P1_5p*", "Hsa-Mir-23-P2_3p", steady]
    counts = np.tile(np.float32([8e5, 7e5, 6e5, 5e5, 1e5]), (4, 1))
    assert haemolysis_factor(dataset("counts", counts, names)).values.tolist() == pytest.approx([3] * 4)
