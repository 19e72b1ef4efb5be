# The checks that say when a score should not be believed.

from bloodmark.study.cohort import covariate_name, label_column

AUDIT = study.config.audit
# Under the names that an analysis's rows give them.
TECHNICAL = [covariate_name(study.sheet.column(name)) for name in AUDIT.technical]


def recipes_of(wildcards):
    return [study.recipe(analysis_of(wildcards), model) for model in analysis_of(wildcards).models]


def environment_for(models):
    return environment(next(filter(None, (MODELS[model.model].extra for model in models)), "bloodmark"))


def unless_brief(pattern, wanted=True):
    return lambda wildcards: (
        pattern.format(analysis=wildcards.analysis) if wanted and not analysis_of(wildcards).brief else []
    )


localrules:
    design_audit,
    audit,


rule design_audit:
    input:
        sheet=user_file(study.sheet_path),
    output:
        findings="work/design_audit.tsv",
    log:
        "logs/design_audit.log",
    # A flawed design should be heard of before any long work.
    priority: 2
    conda:
        environment()
    resources:
        mem_mb=memory(500),
        runtime=minutes(10),
    params:
        files=files,
        settings=settings(
            analyses=[analysis.model_dump(include=DESIGN_KEYS) for analysis in study.analyses.values()],
            columns=study.config.columns,
            technical=TECHNICAL,
            inputs=fingerprint([study.config.samples]),
        ),
    shell:
        job("design_audit:audit_sheet")


rule permutation_test:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
    output:
        test="work/audit/{analysis}/permutations.json",
    log:
        "logs/permutation_test/{analysis}.log",
    # The longest of an analysis's jobs, so it should not be the last to start.
    priority: 1
    conda:
        lambda wildcards: environment_for(analysis_of(wildcards).models[:1])
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(120 + (AUDIT.permutations or 0), per_input_mb=0.2),
    params:
        files=files,
        settings=settings(
            recipe=lambda wildcards: recipes_of(wildcards)[0],
            validation=lambda wildcards: analysis_of(wildcards).validation,
            permutations=AUDIT.permutations,
        ),
    shell:
        job("audit_refits:permute")


rule audit_refits:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
    output:
        folder=directory("work/audit/{analysis}/refits"),
    log:
        "logs/audit_refits/{analysis}.log",
    conda:
        lambda wildcards: environment_for(analysis_of(wildcards).models)
    resources:
        mem_mb=memory(2000, per_input_mb=4),
        runtime=minutes(120, per_input_mb=0.2),
    params:
        files=files,
        settings=settings(
            recipes=recipes_of,
            validation=lambda wildcards: analysis_of(wildcards).validation,
            label=lambda wildcards: label_column(analysis_of(wildcards)),
            technical=TECHNICAL,
        ),
    shell:
        job("audit_refits:resplit")


rule audit_analysis:
    input:
        matrix=matrix_of,
        design=rules.design.output.design,
        qc="qc.tsv",
        results=rules.score.output.results,
        predictions=rules.score.output.predictions,
        refits=unless_brief("work/audit/{analysis}/refits"),
        permutations=unless_brief("work/audit/{analysis}/permutations.json", AUDIT.permutations != 0),
    output:
        findings="work/audit/{analysis}/findings.json",
        section=directory("work/sections/{analysis}/audit"),
        methods=directory("work/sections/{analysis}/methods"),
    log:
        "logs/audit_analysis/{analysis}.log",
    conda:
        environment()
    resources:
        mem_mb=memory(1500, per_input_mb=2),
        runtime=minutes(20),
    params:
        files=files,
        settings=settings(
            analysis=analysis_of,
            recipes=recipes_of,
            technical=TECHNICAL,
            prevalence=AUDIT.prevalence,
            reads=study.config.reads,
            simulated=study.simulated,
        ),
    shell:
        job("audit:audit_analysis")


rule audit:
    input:
        findings=[f"work/audit/{name}/findings.json" for name in study.analyses],
        design=rules.design_audit.output.findings,
    output:
        table=report("audit.tsv", category="Tables"),
        leaky="leaky_metrics.tsv",
        records="work/audit.json",
    log:
        "logs/audit.log",
    conda:
        environment()
    resources:
        mem_mb=memory(200),
        runtime=minutes(5),
    params:
        files=files,
        settings=settings(),
    shell:
        job("audit_tables:gather")


SECTIONS += [(45, f"work/sections/{name}/audit") for name in study.analyses]
SECTIONS += [(80, f"work/sections/{name}/methods") for name in study.analyses]
