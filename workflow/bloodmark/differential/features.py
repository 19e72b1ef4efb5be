"""What is tested, and what it is called."""

import json

import pandas as pd

from bloodmark.biomarkers.catalogue import catalogue, count_sequences
from bloodmark.biomarkers.molecules import describe_sequences, with_candidates
from bloodmark.biomarkers.table import name_features
from bloodmark.dataset import Dataset
from bloodmark.results import AnalysisResults
from bloodmark.small_rnas.matching import Matcher
from bloodmark.small_rnas.molecules import molecule_counts
from bloodmark.small_rnas.reference import load_reference


def counted_molecules(results: AnalysisResults) -> Dataset:
    """The whole libraries of a study of reads, as counts of its named molecules and its common unnamed ones."""
    data, counted = results.whole_cohort.data, results.small_rnas
    assert counted is not None
    counts = count_sequences(data, catalogue(data))
    sequences = describe_sequences(counts, Matcher(load_reference(counted)))
    return with_candidates(molecule_counts(data, counted), counts, sequences)


def feature_names(results: AnalysisResults, features: pd.Series) -> pd.Series:
    """As biomarkers.tsv names a table's features: by gene or reference sequence, or else as the table does."""
    genes = json.loads(results.genes.read_text())["gene_of"] if results.genes else {}
    named = name_features(pd.Index(features.unique()), genes, lambda: results.matcher)
    return features.map(named["name"]).astype("str").fillna(features)
