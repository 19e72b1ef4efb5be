"""What is tested, and what it is called."""

import json

import pandas as pd

from bloodmark.biomarkers.catalogue import catalogue, count_sequences
from bloodmark.biomarkers.molecules import describe_sequences, molecule_counts
from bloodmark.biomarkers.reference import read_reference
from bloodmark.biomarkers.table import name_features
from bloodmark.dataset import Dataset
from bloodmark.results import AnalysisResults


def counted_molecules(results: AnalysisResults) -> Dataset:
    """The whole libraries of a study of reads, as a table of counts. Its features are the molecules' names."""
    data, reference = results.whole_cohort.data, read_reference(results.fasta) if results.fasta else []
    counts = count_sequences(data, catalogue(data))
    return molecule_counts(
        counts, describe_sequences(counts, reference, results.annotation.species)["molecule"]
    )


def feature_names(results: AnalysisResults, features: pd.Series) -> pd.Series:
    """As biomarkers.tsv names a table's features: by gene or reference sequence, or else as the table does."""
    genes = json.loads(results.genes.read_text())["gene_of"] if results.genes else {}
    reference = read_reference(results.fasta) if results.fasta else []
    named = name_features(pd.Index(features.unique()), genes, reference, results.annotation.species)
    return features.map(named["name"]).astype("str").fillna(features)
