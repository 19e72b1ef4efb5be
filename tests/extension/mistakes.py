"""The samples that the first model calls wrongly most often."""

from bloodmark.display.section import Section
from bloodmark.results import AnalysisResults


def show_mistakes(results: AnalysisResults, section: Section) -> None:
    calls = results.predictions_of(results.names[0])
    wrong = (calls["predicted"] != calls["label"]).groupby(calls["sample"]).mean()
    table = wrong.sort_values(ascending=False, kind="stable").reset_index(name="share_wrong")
    section.table("mistakes", table, "How often each sample was called wrongly when held out.", shown=5)
