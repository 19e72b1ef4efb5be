# Named biomarkers, and the references that name them.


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
        mem_mb=scaled(500),
        runtime=scaled(15),
    params:
        **arguments(tracked=False, url=study.config.annotation.mirbase_url, archive=ARCHIVE),
        url=study.config.annotation.mirbase_url,
    shell:
        job("mirbase:fetch_mirbase")


rule match_genes:
    input:
        **{key: user_file(path) for key, path in GENE_FILES.items()},
        matrix=MATRIX,
    output:
        genes="work/genes.json",
    log:
        "logs/match_genes.log",
    # The map of another platform should stop the run before the long work, not after it.
    priority: 10
    conda:
        environment()
    resources:
        mem_mb=scaled(1500),
        runtime=scaled(10),
    params:
        **arguments(),
        replaced=fingerprint([study.config.annotation.probe_map, study.config.annotation.gene_sets]),
    shell:
        job("biomarkers:match_genes")


rule biomarkers:
    input:
        matrix=matrix_of,
        design=DESIGN,
        records=fold_records,
        small_rnas=SMALL_RNAS,
        fasta=FASTA_FILES,
        probe_map=user_file(study.reference("probe_map")),
    output:
        folder=directory("work/sections/{analysis}/biomarkers"),
    log:
        "logs/biomarkers/{analysis}.log",
    priority: 2
    conda:
        environment()
    resources:
        mem_mb=scaled(2000, per_input_mb=4),
        runtime=scaled(30, per_input_mb=0.05),
    params:
        **about_analysis(owners=fold_owners, annotation=NAMING),
        replaced=fingerprint([*(study.config.annotation.fasta or []), study.config.annotation.probe_map]),
    shell:
        job("biomarkers:name_biomarkers")
