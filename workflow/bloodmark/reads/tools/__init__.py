"""The reads stage by the standard tools: FastQC, Trimmomatic, Biopython and seqkit."""
