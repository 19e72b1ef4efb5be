"""A model, an audit check, a report section and a kind of data, added to a copy of the package as a developer would."""

import os
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from cohorts import cohort, write_study
from helpers import QUICK, bloodmark, read_tsv
from scipy.special import expit

from check_faults import copy_package

# Each file beside this one, and its folder in the package.
FILES = {
    "centroid.py": "models",
    "balance.py": "audit/checks",
    "mistakes.py": "report",
    "methylation.py": "kinds",
}
# The line that goes last in each registry. A kind needs none.
LINES = {
    "models/registry.py": '"centroid": ModelType("centroid:build", "the nearest class mean"),',
    "audit/registry.py": '"balance": Check("balance:check"),',
    "report/registry.py": '"mistakes": SectionSpec("Frequent mistakes", "report.mistakes:show_mistakes"),',
}


def methylation_study(folder, seed):
    data = cohort(effect=2, seed=seed)
    return write_study(replace(data, kind="methylation", values=expit(data.values)), folder)


@pytest.mark.slow
def test_each_addition_is_one_file_and_at_most_one_line(tmp_path):
    package, out = copy_package(tmp_path / "checkout"), tmp_path / "out"
    for name, folder in FILES.items():
        shutil.copy(Path(__file__).with_name(name), package / folder)
    for name, line in LINES.items():
        registry = package / name
        registry.write_text(registry.read_text().replace("\n}\n", f"\n    {line}\n}}\n", 1))
    extended = os.environ | {"PYTHONPATH": str(package.parent)}

    study = methylation_study(tmp_path / "study", seed=0)
    bloodmark("run", *study, *QUICK, "--models", "centroid", "--out", out, env=extended)
    assert (
        read_tsv(out / "metrics.tsv").set_index(["model", "metric"]).loc[("centroid", "auroc"), "value"] > 0.9
    )
    assert read_tsv(out / "audit.tsv").set_index("check").loc["balance", "level"] == "ok"
    [mistakes] = out.glob("tables/*mistakes.tsv")
    assert len(read_tsv(mistakes)) == 30
    page = (out / "report.html").read_text()
    for words in (
        "the nearest class mean",
        "is 1.0 times the size",
        "Frequent mistakes",
        "methylation shares",
    ):
        assert words in page

    model, new = out / "models/main/centroid", methylation_study(tmp_path / "new", seed=1)
    assert '"m_values"' in (model / "model.json").read_text()
    bloodmark("predict", model, *new, "--out", tmp_path / "new.tsv", env=extended)
    calls = read_tsv(tmp_path / "new.tsv")["predicted"]
    assert (calls == read_tsv(tmp_path / "new/samples.tsv")["label"]).mean() > 0.9
