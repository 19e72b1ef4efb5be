"""One BioSample can hold several kinds of library, and the archives' own tables list them under one id."""

from bloodmark.errors import InputError, listed
from bloodmark.study.sheet import Sheet

# In a Run Selector table, and in an ENA file report.
STRATEGY_HEADERS = ("assay type", "assay_type", "library_strategy")


def check_assays(sheet: Sheet) -> None:
    """A specimen's small RNA and its mRNA, say, are not lanes to be added up."""
    for column in (sheet.columns[header] for header in STRATEGY_HEADERS if header in sheet.columns):
        for sample in sheet.samples:
            if len(sample.runs) > 1 and ";" in sample.fields[column]:
                raise InputError(
                    f"{sheet.path}, row {sample.line}: the runs of sample {sample.id!r} differ in {column} "
                    f"({listed(sample.fields[column].split(';'))}), and would be added together. "
                    "Keep the rows of one kind, or give each kind its own sample id."
                )
