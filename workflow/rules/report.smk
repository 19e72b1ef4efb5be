# The report's sections, the tables that gather every analysis, and the page.
# bloodmark/report/registry.py lists the sections, each with what it waits for.


rule describe:
    input:
        unpack(inputs_to_describe),
        matrix=matrix_of,
        design=DESIGN,
    output:
        folder=directory("work/sections/{analysis}/after_{after}"),
    log:
        "logs/describe/{analysis}/{after}.log",
    conda:
        environment()
    resources:
        mem_mb=scaled(2000, per_input_mb=6),
        runtime=scaled(60, per_input_mb=0.05),
    params:
        **about_analysis(
            after=lambda wildcards: wildcards.after,
            owners=fold_owners,
            annotation=study.config.annotation.model_dump(include={"signature_size", "species", "shipped"}),
            audit=AUDIT.model_dump(include={"technical", "prevalence"}),
            genotypes=study.config.genotypes,
            reads=READS,
        ),
        replaced=fingerprint(study.config.annotation.fasta or []),
    shell:
        job("report:describe_analysis")


rule describe_study:
    input:
        unpack(inputs_to_describe_study),
        matrix=MATRIX,
    output:
        folder=directory("work/study_sections/after_{after}"),
    log:
        "logs/describe_study/{after}.log",
    conda:
        environment()
    resources:
        mem_mb=scaled(1500, per_input_mb=1),
        runtime=scaled(10),
    params:
        **arguments(
            after=lambda wildcards: wildcards.after,
            simulated=study.simulated,
            has_leaky=bool(study.config.leaky),
            has_fragments=study.needs_read_order,
            figures=study.config.figures,
            series=lambda wildcards: figure_series(study),
        ),
    shell:
        job("report:describe_study")


rule gather_scores:
    input:
        scores=expand(SCORES, analysis=study.analyses),
        protocols=protocol_files() if study.config.leaky else [],
    output:
        **{
            name: report(f"{name}.tsv", category="Tables")
            for name in ("metrics", "predictions", *study.optional_tables)
        },
    log:
        "logs/gather_scores.log",
    conda:
        environment()
    resources:
        mem_mb=scaled(1000, per_input_mb=20),
        runtime=scaled(10),
    params:
        **arguments(analyses=[analysis.name for analysis in study.analyses.values()]),
    shell:
        job("report:gather_scores")


WITH_PANELS = [
    name for name, analysis in study.analyses.items() if any(m.traits.locked for m in analysis.models)
]


rule gather_findings:
    input:
        sections=[folder for name in study.analyses for folder in finding_sections(name)]
        + expand(SECTIONS, analysis=WITH_PANELS, part="after_scores"),
    output:
        **({"panels": report("panels.tsv", category="Tables")} if WITH_PANELS else {}),
        audit=report("audit.tsv", category="Tables"),
        biomarkers=report("biomarkers.tsv", category="Tables"),
        differential=report("differential.tsv", category="Tables"),
        leaky="leaky_metrics.tsv",
    log:
        "logs/gather_findings.log",
    conda:
        environment()
    resources:
        mem_mb=scaled(1000),
        runtime=scaled(10),
    params:
        **arguments(),
    shell:
        job("report:gather_findings")


rule report:
    input:
        sections=[
            *expand(rules.describe_study.output.folder, after=["data", "analyses"]),
            *(
                folder
                for name in study.analyses
                for folder in described_sections(name) + finding_sections(name)
            ),
        ],
    output:
        page=report("report.html", category="Report"),
        figures=report(
            directory("figures"), patterns=["{name}.png"], category="Figures", labels={"figure": "{name}"}
        ),
        tables=directory("tables"),
        summary="work/summary.txt",
    log:
        "logs/report.log",
    conda:
        environment()
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(10),
    params:
        **arguments(config=study.config),
    shell:
        job("report:write_report")


FOLD_FILES = [
    folder for name in study.analyses for folder in for_each_model("folds/{analysis}/{model}", name)
]
# Without usable labels there is no analysis, and `design_audit` says why.
RESULTS = [*rules.report.output, *rules.gather_scores.output, *rules.gather_findings.output, *FOLD_FILES]
RESULTS = RESULTS if study.analyses else []
