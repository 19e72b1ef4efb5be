"""Where runs are looked up and downloaded from."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from bloodmark.settings.base import Settings


def web_address(url: str) -> str:
    if not url.startswith(("https://", "http://")):
        raise ValueError(f"{url!r} must start with https:// or http://")
    return url.rstrip("/")


BaseUrl = Annotated[str, AfterValidator(web_address)]


class ArchiveSettings(Settings):
    source: Literal["ena", "ncbi"] = "ena"
    """`ena` downloads ENA's FASTQ, and uses sra-tools for runs that it lacks. `ncbi` uses only sra-tools."""
    parallel_downloads: int = Field(4, ge=1)
    """The most runs that are downloaded at once."""
    keep_downloads: bool = True
    """`false` deletes each run's FASTQ once it is collapsed, for a cohort that is larger than the disk."""
    on_login_node: bool = True
    """On a cluster, download where Snakemake runs. Set `false` if the compute nodes reach the internet."""
    timeout: float = Field(60, gt=0)
    """Seconds of silence after which a request is given up and tried again."""
    attempts: int = Field(6, ge=1)
    """How often a request is tried."""
    backoff: float = Field(2, ge=0)
    """Seconds before the second attempt. Each later wait is twice the one before."""
    eutils_url: BaseUrl = "https://eutils.ncbi.nlm.nih.gov/entrez/eutils"
    """NCBI's E-utilities, for `bloodmark init`."""
    ena_portal_url: BaseUrl = "https://www.ebi.ac.uk/ena/portal/api"
    """ENA's portal API, which lists each run's files and checksums."""
    ena_files_url: BaseUrl = "https://ftp.sra.ebi.ac.uk"
    """ENA's file server, or a mirror with the same folders."""
