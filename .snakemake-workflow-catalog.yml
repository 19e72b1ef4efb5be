# How the Snakemake workflow catalog describes running this workflow.
usage:
  software-stack-deployment:
    conda: true
  report: true
