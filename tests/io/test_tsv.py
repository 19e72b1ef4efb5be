import pandas as pd

from bloodmark.io.tsv import write_tsv


def test_text_stays_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "@SUM(A1)", "-cmd|x", "+A1", "-1.5e3", "-", "007", "a\tb"]
    write_tsv(pd.DataFrame({"name": names, "value": [-0.5, None, *range(6)]}), tmp_path / "t.tsv")
    table = pd.read_csv(tmp_path / "t.tsv", sep="\t", dtype=str, keep_default_na=False)
    assert table["name"].tolist() == ["'=1+1", "'@SUM(A1)", "'-cmd|x", "'+A1", "-1.5e3", "-", "007", "a\tb"]
    assert table["value"].tolist()[:3] == ["-0.5", "", "0"]
