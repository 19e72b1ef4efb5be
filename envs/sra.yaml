# Tools only: the job keeps the Python that bloodmark runs on.
channels:
- conda-forge
- bioconda
dependencies:
- sra-tools=3.2.1
