import openpyxl
import pytest

from bloodmark.biomarkers.panels import overlap
from bloodmark.errors import InputError
from bloodmark.io.feature_list import read_feature_list
from bloodmark.settings.analysis import Analysis
from bloodmark.settings.loading import validated

NAMES = ["hsa-let-7i-3p", "hsa-miR-484", "007"]
SELECTING = {"model": "mlp", "select": "linear_svm", "top": 5, "oversample": "smote"}


@pytest.mark.parametrize(
    "saved",
    [
        "hsa-let-7i-3p\nhsa-miR-484\n007",
        "\ufeff# from the review\r\nhsa-let-7i-3p \r\n\r\nhsa-miR-484\r\n007\r\nhsa-miR-484\r\n",
        "hsa-let-7i-3p, hsa-miR-484, 007\n",
        "Our panel\n\nmiRNAs\nhsa-let-7i-3p\nhsa-miR-484\n007\n",
        "Name;Feature;why\na;hsa-let-7i-3p;known\nb;hsa-miR-484;\nc;007;new\n;;\n",
    ],
)
def test_a_panel_is_read_however_it_was_saved(tmp_path, saved):
    (tmp_path / "panel.txt").write_text(saved)
    assert read_feature_list(tmp_path / "panel.txt") == NAMES


def test_a_panel_is_read_from_a_workbook(tmp_path):
    book = openpyxl.Workbook()
    for name in ["miRNA", *NAMES]:
        book.active.append([None, name])
    book.save(tmp_path / "panel.xlsx")
    assert read_feature_list(tmp_path / "panel.xlsx") == NAMES


@pytest.mark.parametrize(
    ("saved", "message"), [("feature\n", "no features"), ("a,1\nb,2\n", "several columns")]
)
def test_an_unclear_panel_is_explained(tmp_path, saved, message):
    (tmp_path / "panel.csv").write_text(saved)
    with pytest.raises(InputError, match=message):
        read_feature_list(tmp_path / "panel.csv")


def test_the_experts_model_differs_only_in_its_features_and_outlives_the_file(tmp_path):
    (tmp_path / "panel.txt").write_text("\n".join(NAMES))
    panel = {"expert": ["replaced"], "expert_file": tmp_path / "panel.txt", "against": "mlp"}
    analysis = validated(Analysis, {"models": ["rf", SELECTING], "panel": panel})
    added = analysis.models[-1].model_dump(exclude_defaults=True)
    assert added == {"model": "mlp", "name": "mlp_expert", "features": NAMES, "oversample": "smote"}
    (tmp_path / "panel.txt").unlink()
    assert Analysis.model_validate(analysis.model_dump(mode="json")) == analysis


@pytest.mark.parametrize(
    ("models", "panel", "message"),
    [
        (["mlp"], {"expert": NAMES, "against": "mpl"}, "Did you mean 'mlp'"),
        (["mlp"], {"against": "mlp"}, "needs a panel"),
        (["lstm"], {"expert": NAMES}, "takes whole reads"),
        (["rf", {"model": "mlp", "name": "rf_expert"}], {"expert": NAMES}, "two models are called"),
    ],
)
def test_a_comparison_that_cannot_be_made_is_refused(models, panel, message):
    with pytest.raises(InputError, match=message):
        validated(Analysis, {"models": models, "panel": panel})


def test_overlap_tells_the_papers_three_kinds_of_match_apart():
    chosen = ["hsa-miR-484", "hsa-let-7b-3p", "hsa-miR-30c-2-3p", "hsa-miR-4286", "hsa-miR-300"]
    expert = ["hsa-let-7i-3p", "hsa-let-7b-5p", "hsa-miR-30e-3p", "hsa-miR-484"]
    assert overlap(chosen, expert).to_numpy().tolist() == [
        ["hsa-miR-484", "same", "hsa-miR-484"],
        ["hsa-let-7b-3p", "precursor", "hsa-let-7b-5p"],
        ["hsa-miR-30c-2-3p", "family", "hsa-miR-30e-3p"],
    ]
