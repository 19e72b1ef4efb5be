# bloodmark: from a biomarker study to a validated classifier, named biomarkers and a report.
# config/README.md explains the config, and docs/workflow.md the rules.

from snakemake.utils import min_version

from bloodmark.runtime import lifecycle
from bloodmark.runtime.adapter import SnakemakeRun

min_version("9.27")

this_run = SnakemakeRun(workflow)

if not lifecycle.names_a_study(this_run, config):

    configfile: lifecycle.DEFAULT_CONFIG


study = lifecycle.open_study(this_run, config)


workdir: study.config.out


lifecycle.claim_folder(this_run, study)


include: "workflow/rules/common.smk"
include: "workflow/rules/inputs.smk"
include: "workflow/rules/fetch.smk"
include: "workflow/rules/trim.smk"
include: "workflow/rules/features.smk"
include: "workflow/rules/classify.smk"
include: "workflow/rules/audit.smk"
include: "workflow/rules/biomarkers.smk"
include: "workflow/rules/report.smk"


rule all:
    default_target: True
    input:
        rules.features.input,
        rules.design_audit.output,
        RESULTS,
    localrule: True


onstart:
    lifecycle.before_jobs(this_run, study)


onsuccess:
    lifecycle.after_success(this_run)


onerror:
    lifecycle.after_failure()


this_run.keep_hooks()
