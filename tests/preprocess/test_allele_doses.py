import numpy as np
import pytest
from genotype_cohorts import genotypes, random_cohort

from bloodmark.errors import InputError
from bloodmark.preprocess.allele_doses import AlleleDoses, ScaledDoses


def test_doses_match_columns_by_name_and_count_untyped_copies():
    doses = AlleleDoses()
    doses.fit_transform(genotypes({"A": ["01 02"], "KIR2DL1": ["1"]}))
    new = genotypes({"KIR2DL1": ["", "0"], "B": ["07 07"] * 2, "A": ["02:01 02:05", "99 -"]})
    assert doses.names_.tolist() == ["A*01", "A*02", "A untyped", "KIR2DL1", "KIR2DL1 untyped"]
    assert doses.transform(new).tolist() == [[0, 2, 0, 0, 1], [0, 0, 1, 0, 0]]
    with pytest.raises(InputError, match="lacks 'KIR2DL1'"):
        doses.transform(genotypes({"A": ["01 02"]}))


def test_groups_typed_at_different_resolutions_cannot_be_told_apart():
    data = genotypes({"A": ["01:01 02:01"] * 10 + ["01 02"] * 10})
    assert len(np.unique(AlleleDoses().fit_transform(data), axis=0)) == 1


def test_scaled_doses_take_an_untyped_person_as_average():
    scaled = ScaledDoses()
    scaled.fit_transform(data := random_cohort(2))
    assert not scaled.transform(genotypes({"A": ["- -"], "B": ["- -"], "KIR2DL1": [""]})).any()
    np.testing.assert_allclose(scaled.transform(data).mean(axis=0), 0, atol=1e-6)
    assert np.mean(scaled.transform(data) ** 2) == pytest.approx(1)
    assert not any("untyped" in name for name in scaled.names())
