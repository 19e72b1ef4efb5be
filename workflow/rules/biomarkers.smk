# Named biomarkers and the smallest panel.

from bloodmark import lifecycle

ANNOTATION = study.config.annotation
MIRBASE = "downloads/mirbase_mature.fa"
REFERENCE = MIRBASE if ANNOTATION.mirbase else study.annotation_fasta
WITH_BIOMARKERS = [name for name, analysis in study.analyses.items() if not analysis.brief]

if ANNOTATION.fasta:
    from bloodmark.evaluation.biomarkers.reference import check_reference

    with lifecycle.plain_errors():
        check_reference(ANNOTATION.fasta)


rule fetch_mirbase:
    output:
        fasta=MIRBASE,
    log:
        "logs/fetch_mirbase.log",
    # A server that is down should stop the run before the long work, not after it.
    priority: 10
    localrule: ARCHIVE.on_login_node
    conda:
        environment()
    resources:
        mem_mb=memory(500),
        runtime=minutes(15),
    params:
        files=files,
        settings=untracked(url=ANNOTATION.mirbase_url, archive=ARCHIVE),
        url=ANNOTATION.mirbase_url,
    shell:
        job("annotation:fetch_mirbase", rerun_on_upgrade=False)


rule biomarkers:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        folds=for_each_model("folds/{analysis}/{model}"),
        fasta=user_file(REFERENCE),
        probe_map=user_file(GENE_FILES["probe_map"]),
    output:
        table="work/biomarkers/{analysis}.tsv",
        section=directory("work/sections/{analysis}/biomarkers"),
    log:
        "logs/biomarkers/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(30, per_input_mb=0.05),
    params:
        files=files,
        settings=settings(
            analysis=analysis_of,
            recipe=plain_recipe_of,
            species=ANNOTATION.species,
            simulated=study.simulated,
            inputs=fingerprint([ANNOTATION.fasta, ANNOTATION.probe_map]),
        ),
    shell:
        job("biomarkers:write_biomarkers")


rule biomarkers_table:
    input:
        tables=expand(rules.biomarkers.output.table, analysis=WITH_BIOMARKERS),
    output:
        joined=report("biomarkers.tsv", category="Tables"),
    log:
        "logs/biomarkers_table.log",
    localrule: True
    conda:
        environment()
    resources:
        mem_mb=memory(300),
        runtime=minutes(5),
    params:
        files=files,
        settings=settings(),
    shell:
        job("annotation:join_tables")


SECTIONS += [(50, f"work/sections/{name}/biomarkers") for name in WITH_BIOMARKERS]
