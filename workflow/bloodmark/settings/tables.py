"""How tables are read, and each kind's preprocessing."""

from typing import Annotated, Literal

from pydantic import Field

from bloodmark.settings.base import OneOrMore, Settings


class TableSettings(Settings):
    orientation: Literal["samples_in_rows", "samples_in_columns"] | None = None
    """Needed only when the sheet's ids match both the rows and the columns."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. Needed only when every number could be read both ways, as `1,234` can. It also holds for
    columns of the sheet."""
    worksheet: str | None = None
    """The worksheet of an xlsx file. By default, the first that holds a table."""
    id_column: str | None = None
    """The column that names the rows, if not the one found from the cells: `UID` gives mirtop's isomiRs."""
    value_column: str | None = None
    """The measurement to read where a file has several for each sample and feature, such as `NPX` or `TPM`."""
    scale: Literal["linear", "log2", "ln", "log10"] | None = None
    """Counts and microarrays: the scale of the values as written. By default it is found for each file."""
    keep: Annotated[list[str], OneOrMore] = []
    """Features to read as they are written, although they look like a row number, a total or a control, or
    hold what looks like a code for a missing value."""
    ignore: Annotated[list[str], OneOrMore] = []
    """Numeric rows or columns that are not features, such as a clinical score or a spike-in."""
    missing: Annotated[list[str], OneOrMore] = []
    """More spellings of a missing value, such as `-999` or `haemolysed`."""


class PreprocessSettings(Settings):
    depth: bool = True
    """Reads and counts: divide by each sample's total, giving counts per million."""
    log: bool | None = None
    """Take log2. By default: reads and counts, microarrays that are not yet logged, and analytes that are
    positive and strongly skewed in the training samples."""
    standardise: bool = True
    """Give each feature mean 0 and standard deviation 1 in the training samples. Logged counts of reads or of a
    table are divided by at least 0.25, so that barely detected features stay small."""
    max_features: int = Field(50_000, ge=1)
    """Reads: keep this many k-mers or sequences, the most abundant in the training samples."""
    min_samples: int = Field(2, ge=1)
    """Reads and counts: keep features seen in at least this many training samples."""
    max_missing: float = Field(1.0, ge=0, le=1)
    """Drop features missing in more than this share of training samples. Other gaps get the training
    median (analytes) or mean."""
    background: bool = False
    """Microarrays: subtract each array's background, the median of its undetected probes (or its 5th
    percentile, without detection p-values). For raw intensities only."""
    detection_p: float = Field(0.05, gt=0, le=1)
    """Microarrays: a probe is detected on an array where its p-value is below this."""
    detection_share: float = Field(0.2, ge=0, le=1)
    """Microarrays: keep probes detected on at least this share of training arrays."""
    quantile: bool = True
    """Microarrays: give each array the mean distribution of the training arrays."""
    combat: bool = False
    """Remove the effects of the sheet's `batch` column with ComBat, which is never given the labels."""
