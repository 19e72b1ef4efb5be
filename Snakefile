# bloodmark: from a biomarker study to a validated classifier, named biomarkers and a report.

from bloodmark import lifecycle

study = lifecycle.open_study(workflow)


workdir: study.config.out


lifecycle.claim_folder(workflow, study)


include: "workflow/rules/common.smk"
include: "workflow/rules/simulate.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/reads.smk"
include: "workflow/rules/tools.smk"
include: "workflow/rules/tables.smk"
include: "workflow/rules/fragments.smk"
include: "workflow/rules/evaluate.smk"
include: "workflow/rules/panels.smk"
include: "workflow/rules/signatures.smk"
include: "workflow/rules/genotypes.smk"
include: "workflow/rules/audit.smk"
include: "workflow/rules/biomarkers.smk"
include: "workflow/rules/sweep.smk"
include: "workflow/rules/papers.smk"
include: "workflow/rules/report.smk"


# Snakemake forgets a `default_target` that an included file declares.
workflow.default_target = "all"


onstart:
    lifecycle.before_jobs(workflow, study)


onsuccess:
    lifecycle.after_success(workflow)


onerror:
    lifecycle.after_failure()
