import pandas as pd
import pytest

from bloodmark.depth.sweep import KEYS
from bloodmark.display.section import Section
from bloodmark.errors import InputError
from bloodmark.papers.figure_tables import SeriesResults, figure_table
from bloodmark.papers.figures import add_figure
from bloodmark.settings.figures import FigureSettings
from bloodmark.settings.loading import validated
from bloodmark.settings.study import StudyConfig
from bloodmark.study.study import load_study
from bloodmark.validation.metrics import SCORE_COLUMNS


@pytest.mark.parametrize(
    ("figure", "cause"),
    [
        ({"series": {"analysis": "mian"}}, "Did you mean 'main'"),
        ({"series": {"analysis": "main", "model": "rf"}}, "has no model 'rf'"),
        ({"series": {"analysis": "main"}, "show": "sizes"}, "Set its `fragments.sweep`"),
        ({"series": {"analysis": "main", "printed": {"balanced_accuracy": 96.4}}}, "Divide a percentage"),
        ({"series": {"analysis": "main", "printed": {"f1": 0.9}}}, "not among its `metrics`"),
        ({"series": [{"analysis": "main"}] * 2}, "are called the same"),
    ],
)
def test_a_mistaken_figure_is_refused_before_any_work(figure, cause):
    with pytest.raises(InputError, match=cause):
        load_study(validated(StudyConfig, {"simulate": "demo", "figures": [{"name": "f", **figure}]}))


@pytest.mark.parametrize("show", ["scores", "sizes", "sub_datasets"])
def test_an_analysis_with_no_score_at_all_is_drawn_as_not_estimable(tmp_path, show):
    figure = FigureSettings(name="../$x$", show=show, series={"analysis": "a", "title": r"$\nonsense$ {}"})
    nothing = pd.DataFrame(columns=[*KEYS, *SCORE_COLUMNS])
    table = figure_table(figure, [SeriesResults({}, nothing, nothing)])
    assert table["note"].tolist() == ["not estimable"]
    with Section(tmp_path, "comparisons") as section:
        add_figure(section, figure, table)
    assert len(list(tmp_path.glob("*.png"))) == 1
