# Tools only: the job keeps the Python that bloodmark runs on.
channels:
- conda-forge
- bioconda
dependencies:
- fastqc=0.12.1
- seqkit=2.8.2
- trimmomatic=0.39
