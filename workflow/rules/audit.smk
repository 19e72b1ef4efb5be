# The checks that say when a score should not be believed. bloodmark/audit/registry.py lists them.


rule design_audit:
    input:
        sheet=user_file(study.sheet.path),
    output:
        findings="work/design_audit.tsv",
    log:
        "logs/design_audit.log",
    # A flawed design should be heard of before any long work.
    priority: 5
    localrule: True
    conda:
        environment()
    resources:
        mem_mb=scaled(500),
        runtime=scaled(10),
    params:
        **arguments(
            analyses=[analysis.model_dump(include=DESIGN_KEYS) for analysis in study.analyses.values()],
            columns=study.config.columns,
            decimal=study.config.tables.decimal,
            technical=AUDIT.technical,
            label_error=study.label_error,
        ),
        replaced=fingerprint([study.config.samples]),
    shell:
        job("audit:audit_design")


# The permutation test can stop at a first look. The jobs of the second go on only if it has not.
rule shuffle_labels:
    input:
        named_counts,
        matrix=matrix_of,
        design=DESIGN,
        earlier=lambda wildcards: shuffle_files(wildcards, "first") if wildcards.look == "second" else [],
    output:
        shuffles=SHUFFLES,
    log:
        "logs/shuffle_labels/{analysis}/{look}_{chunk}.log",
    wildcard_constraints:
        look="first|second",
    # The longest of an analysis's jobs, so they should not be the last to start.
    priority: 1
    conda:
        lambda wildcards: environment_for(analysis_of(wildcards).models[:1])
    resources:
        mem_mb=scaled(2000, per_input_mb=4),
        runtime=scaled(120 + (AUDIT.permutations or 0), per_input_mb=0.2),
    params:
        **arguments(
            spec=lambda wildcards: specs_of(wildcards)[0],
            validation=lambda wildcards: analysis_of(wildcards).validation,
            permutations=AUDIT.permutations,
            chunk=lambda wildcards: wildcards.chunk,
            chunks=lambda wildcards: study.shuffle_jobs(analysis_of(wildcards)),
        ),
        code=lambda wildcards: model_version(analysis_of(wildcards).models[:1]),
    shell:
        job("shuffle:shuffle_labels")


rule audit:
    input:
        matrix=matrix_of,
        design=DESIGN,
        qc=QC,
        small_rnas=SMALL_RNAS,
        scores=SCORES,
        shuffles=lambda wildcards: shuffle_files(wildcards, "second") if wildcards.job == "shuffles" else [],
    output:
        folder=directory("work/sections/{analysis}/audit_{job}"),
    log:
        "logs/audit/{analysis}/{job}.log",
    priority: 1
    conda:
        lambda wildcards: environment_for(analysis_of(wildcards).models if wildcards.job == "refits" else [])
    resources:
        mem_mb=scaled(2000, per_input_mb=4),
        runtime=scaled(120, per_input_mb=0.2),
    params:
        **about_analysis(job=lambda wildcards: wildcards.job, audit=AUDIT),
    shell:
        job("audit:run_checks")
