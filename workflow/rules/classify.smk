# From the matrix to splits, each fold's predictions, the final models and their scores.


rule make_splits:
    input:
        matrix=matrix_of,
        whole=MATRIX,
        sheet=user_file(study.sheet.path),
    output:
        design=directory(DESIGN),
    log:
        "logs/make_splits/{analysis}.log",
    priority: 3
    conda:
        environment()
    resources:
        mem_mb=scaled(1500, per_input_mb=4),
        runtime=scaled(15),
    params:
        **arguments(
            analysis=lambda wildcards: analysis_of(wildcards).model_dump(include=DESIGN_KEYS),
            columns=study.config.columns,
            decimal=study.config.tables.decimal,
            seed=study.config.seed,
        ),
        replaced=fingerprint([study.config.samples]),
    shell:
        job("split:make_splits")


rule cross_validate:
    input:
        named_counts,
        matrix=matrix_of,
        design=DESIGN,
    output:
        records=directory(RECORDS),
    log:
        "logs/cross_validate/{analysis}/{model}/{chunk}.log",
    priority: 2
    conda:
        lambda wildcards: environment_for([model_of(wildcards)])
    resources:
        mem_mb=scaled(2000, per_input_mb=4),
        runtime=scaled(60, per_input_mb=0.2),
    params:
        **arguments(
            spec=spec_of,
            chunk=lambda wildcards: wildcards.chunk,
            chunks=lambda wildcards: len(fold_jobs(wildcards)),
        ),
        code=lambda wildcards: model_version([model_of(wildcards)]),
    shell:
        job("fit:cross_validate_chunk")


rule gather_folds:
    input:
        records=fold_records,
    output:
        folder=directory("folds/{analysis}/{model}"),
    log:
        "logs/gather_folds/{analysis}/{model}.log",
    conda:
        environment()
    resources:
        mem_mb=scaled(1000, per_input_mb=10),
        runtime=scaled(10),
    params:
        **arguments(params=lambda wildcards: model_of(wildcards).params),
    shell:
        job("split:write_fold_files")


rule fit_final:
    input:
        named_counts,
        matrix=matrix_of,
        design=DESIGN,
    output:
        model=directory("models/{analysis}/{model}"),
        tested=directory("work/tested/{analysis}/{model}"),
    log:
        "logs/fit_final/{analysis}/{model}.log",
    priority: 2
    conda:
        lambda wildcards: environment_for([model_of(wildcards)])
    resources:
        mem_mb=scaled(2000, per_input_mb=4),
        runtime=scaled(30, per_input_mb=0.05),
    params:
        **arguments(
            spec=spec_of,
            reading=lambda wildcards: study.reading_settings(analysis_of(wildcards)),
            simulated=study.simulated,
        ),
        code=lambda wildcards: model_version([model_of(wildcards)]),
    shell:
        job("final:fit_final")


rule hold_out_studies:
    input:
        named_counts,
        matrix=matrix_of,
        design=DESIGN,
    output:
        studies=directory("work/studies/{analysis}/{model}"),
    log:
        "logs/hold_out_studies/{analysis}/{model}.log",
    priority: 2
    conda:
        lambda wildcards: environment_for([model_of(wildcards)])
    resources:
        mem_mb=scaled(2000, per_input_mb=5),
        runtime=scaled(120, per_input_mb=0.2),
    params:
        **arguments(spec=spec_of),
        code=lambda wildcards: model_version([model_of(wildcards)]),
    shell:
        job("final:hold_out_studies")


rule score:
    input:
        matrix=matrix_of,
        design=DESIGN,
        records=fold_records,
        tested=test_predictions,
        studies=study_predictions,
    output:
        scores=directory(SCORES),
    log:
        "logs/score/{analysis}.log",
    priority: 3
    conda:
        environment()
    resources:
        mem_mb=scaled(1500, per_input_mb=2),
        runtime=scaled(20),
    params:
        **arguments(
            models=lambda wildcards: [m.name for m in analysis_of(wildcards).models], owners=fold_owners
        ),
    shell:
        job("split:score")


rule score_leaky_protocols:
    input:
        matrix=matrix_of,
        design=DESIGN,
        scores=SCORES,
    output:
        protocols=PROTOCOLS,
    log:
        "logs/score_leaky_protocols/{analysis}.log",
    conda:
        lambda wildcards: environment_for(analysis_of(wildcards).models)
    resources:
        mem_mb=scaled(2000, per_input_mb=4),
        runtime=scaled(120, per_input_mb=0.2),
    params:
        **arguments(
            analysis=lambda wildcards: analysis_of(wildcards).name, specs=specs_of, leaky=study.config.leaky
        ),
        code=lambda wildcards: model_version(analysis_of(wildcards).models),
    shell:
        job("fit:score_protocols")


rule sweep_size:
    input:
        named_counts,
        matrix=matrix_of,
        design=DESIGN,
        cut=swept_matrix,
        qc=QC,
    output:
        sweep=directory("work/sweep/{analysis}/{blocks}/scores"),
    log:
        "logs/sweep_size/{analysis}/{blocks}.log",
    # Long, and it frees its matrix's disk.
    priority: 2
    conda:
        lambda wildcards: environment_for(analysis_of(wildcards).models)
    resources:
        mem_mb=scaled(2000, per_input_mb=1),
        runtime=scaled(240, per_input_mb=0.2),
    params:
        **arguments(
            fragments=lambda wildcards: analysis_of(wildcards).fragments,
            blocks=lambda wildcards: wildcards.blocks,
            specs=specs_of,
            leaky=study.config.leaky,
        ),
        code=lambda wildcards: model_version(analysis_of(wildcards).models),
    shell:
        job("sweep:sweep_size")
