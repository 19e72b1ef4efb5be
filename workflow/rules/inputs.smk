# The paths that rules share, and the functions that give a job its inputs and settings.

from bloodmark.archive.programs import has_sra_tools, is_sra
from bloodmark.papers.series import figure_series
from bloodmark.paths import COUNTED_RNAS, file_name
from bloodmark.reads.tools.programs import command

ARCHIVE, READS, AUDIT = study.config.archive, study.config.reads, study.config.audit

LOCATION = "downloads/locations/{run}.json"
# A prefix has no checksum to prove it, so it never takes the place of a whole run.
DOWNLOAD = "downloads/{run}.fastq.gz"
if READS.first:
    DOWNLOAD = f"downloads/first_{READS.first:.12g}/{{run}}.prefix.fastq.gz"
CONVERTED = "work/converted/{key}.fastq.gz"
SEQUENCES = "sequences/{sample}.parquet"
SAMPLE_QC = "work/qc/{sample}.json"
READ_ORDER = "work/order/{sample}.u32"
MATRIX = "features/matrix"
QC = "work/qc.json"
DESIGN = "work/design/{analysis}"
RECORDS = "work/folds/{analysis}/{model}/{chunk}"
SCORES = "work/scores/{analysis}"
PROTOCOLS = "work/protocols/{analysis}.parquet"
SHUFFLES = "work/shuffles/{analysis}/{look}_{chunk}.json"
SECTIONS = "work/sections/{analysis}/{part}"
MIRBASE = "downloads/mirbase_mature.fa"
SMALL_RNAS = COUNTED_RNAS if study.has_reads else []

# The user's part of the reference of small RNAs, and how it joins the shipped one.
FASTA = study.config.annotation.fasta or list(filter(None, [study.simulated_references.get("fasta")]))
FASTA_FILES = [MIRBASE] if study.config.annotation.mirbase else list(map(user_file, FASTA))
NAMING = study.config.annotation.model_dump(include={"species", "shipped"})

# What decides an analysis's rows and splits, so that adding a model refits no other.
DESIGN_KEYS = {
    "name",
    "label",
    "threshold",
    "classes",
    "positive",
    "subset",
    "merge_by",
    "merge_width",
    "validation",
}
SEQUENCED = study.sheet.samples if study.has_reads else []
RUN_ORDER = {run: place for place, run in enumerate(run for sample in SEQUENCED for run in sample.runs)}
GENE_FILES = {key: path for key in ("probe_map", "gene_sets") if (path := study.reference(key))}


wildcard_constraints:
    sample="[^/]+",
    analysis="[^/]+",
    model="[^/]+",
    chunk=r"\d+",
    blocks=r"\d+",


def sample_of(wildcards):
    return study.samples[wildcards.sample]


def analysis_of(wildcards):
    return study.analyses[wildcards.analysis]


def model_of(wildcards):
    return next(model for model in analysis_of(wildcards).models if file_name(model.name) == wildcards.model)


def spec_of(wildcards):
    return study.spec(analysis_of(wildcards), model_of(wildcards))


def specs_of(wildcards):
    return [study.spec(analysis_of(wildcards), model) for model in analysis_of(wildcards).models]


def sra_key(path):
    """Files of one name in different folders are different runs."""
    return f"{file_name(path.stem)[:100]}-{sha256(bytes(path)).hexdigest()[:8]}"


SRA_FILES = {sra_key(path): path for sample in SEQUENCED for path in sample.reads if is_sra(path)}


# A few of the user's files, spread over the sheet, for a library that is too small to show its own layout.
LENDERS = [str(s.reads[0]) for s in SEQUENCED if s.reads and not is_sra(s.reads[0]) and not study.simulated]
LENDERS = LENDERS[:: 1 + len(LENDERS) // 12]


def runs_lacking(pattern):
    """What was fetched and kept is no rule's output, so that no upgrade or setting fetches it again."""
    return [run for run in RUN_ORDER if not Path(pattern.format(run=run)).exists()]


def read_files(wildcards):
    """A sample's files in order: its own, .sra files as FASTQ, then its runs. Of a paired run, mate 1."""
    sample = sample_of(wildcards)
    own = [CONVERTED.format(key=sra_key(path)) if is_sra(path) else user_file(path) for path in sample.reads]
    return own + [DOWNLOAD.format(run=run) for run in sample.runs]


def trimming_of(wildcards):
    return study.trimming(sample_of(wildcards))


def reads_fingerprint(wildcards):
    return fingerprint([] if study.simulated else sample_of(wildcards).reads)


def matrix_of(wildcards):
    """The rows that an analysis works on: whole samples, one block of each, or every block."""
    fragments = analysis_of(wildcards).fragments
    return MATRIX if fragments.blocks == 1 else f"work/fragments/{fragments.blocks}/{fragments.use}"


def named_counts(wildcards):
    """What a job's models read beside the matrix: for a panel, the counts of small RNAs."""
    specs = [spec_of(wildcards)] if wildcards.get("model") else specs_of(wildcards)
    return SMALL_RNAS if any(spec.small_rnas for spec in specs) else []


def swept_matrix(wildcards):
    return MATRIX if wildcards.blocks == "1" else f"work/sweep/{wildcards.analysis}/{wildcards.blocks}/matrix"


def samples_to_cut(wildcards):
    """The ids of a sweep's samples, or else of all."""
    if wildcards.get("analysis"):
        return [row["sample"] for row in study.rows[analysis_of(wildcards).name]]
    return study.sheet.ids.tolist()


def blocks_to_cut(wildcards):
    blocks = int(wildcards.blocks)
    if wildcards.get("analysis"):
        return analysis_of(wildcards).fragments.swept_blocks(blocks)
    return list(range(1, blocks + 1)) if wildcards.use == "all" else [int(wildcards.use)]


def sources_of_blocks(wildcards):
    """The built-in engine leaves the order of each sample's reads; seqkit leaves the blocks."""
    samples = list(map(file_name, samples_to_cut(wildcards)))
    if READS.engine == "builtin":
        return {"tables": expand(SEQUENCES, sample=samples), "orders": expand(READ_ORDER, sample=samples)}
    return {"tables": [f"work/blocks/{sample}/{wildcards.blocks}" for sample in samples]}


def keeps_reads(wildcards):
    """A sweep names no biomarkers, so it needs each block's sequences only for a model that takes them."""
    return not wildcards.get("analysis") or any(
        spec.input_type == "reads" or spec.small_rnas for spec in specs_of(wildcards)
    )


def memory_to_cut(wildcards, input, attempt):
    rows = len(samples_to_cut(wildcards)) * len(blocks_to_cut(wildcards))
    return scaled(1500 + 2 * rows)(wildcards, input, attempt)


def fold_jobs(wildcards):
    """The model and chunk of each job of an analysis's folds, or of one model's."""
    analysis = analysis_of(wildcards)
    models = [model_of(wildcards)] if wildcards.get("model") else analysis.models
    return [(model.name, chunk) for model in models for chunk in range(study.fold_jobs(analysis, model))]


def fold_records(wildcards):
    return [
        RECORDS.format(analysis=wildcards.analysis, model=file_name(model), chunk=chunk)
        for model, chunk in fold_jobs(wildcards)
    ]


def fold_owners(wildcards):
    return [model for model, _ in fold_jobs(wildcards)]


def for_each_model(pattern, analysis):
    return [
        pattern.format(analysis=analysis, model=file_name(m.name)) for m in study.analyses[analysis].models
    ]


def test_predictions(wildcards):
    tested = study.has_test_split(analysis_of(wildcards))
    return for_each_model("work/tested/{analysis}/{model}", wildcards.analysis) if tested else []


def study_predictions(wildcards):
    held_out = study.holds_out_studies(analysis_of(wildcards))
    return for_each_model("work/studies/{analysis}/{model}", wildcards.analysis) if held_out else []


def shuffle_files(wildcards, look):
    chunks = range(study.shuffle_jobs(analysis_of(wildcards)))
    return expand(SHUFFLES, analysis=wildcards.analysis, look=look, chunk=chunks)


def audit_sections(analysis):
    jobs = ["scores"]
    if not study.analyses[analysis].brief:
        jobs += ["refits"] if AUDIT.permutations == 0 else ["refits", "shuffles"]
    return expand(SECTIONS, analysis=analysis, part=[f"audit_{job}" for job in jobs])


def finding_sections(analysis, parts=("after_splits", "biomarkers")):
    """The audit's, and these parts of an analysis that is not brief."""
    parts = [] if study.analyses[analysis].brief else list(parts)
    return audit_sections(analysis) + expand(SECTIONS, analysis=analysis, part=parts)


def described_sections(analysis):
    return expand(SECTIONS, analysis=analysis, part=["after_scores", "after_audit"])


def inputs_to_describe(wildcards):
    name, scores = wildcards.analysis, SCORES.format(analysis=wildcards.analysis)
    genes = "work/genes.json" if GENE_FILES else []
    if wildcards.after == "splits":
        return {"whole": MATRIX, "genes": genes, "small_rnas": SMALL_RNAS, "fasta": FASTA_FILES}
    if wildcards.after == "audit":
        return {
            "scores": scores,
            "qc": QC,
            "small_rnas": SMALL_RNAS,
            "sections": finding_sections(name, ["after_splits"]),
        }
    return {
        "scores": scores,
        "records": fold_records(wildcards),
        "models": for_each_model("models/{analysis}/{model}", name),
        "sweeps": [f"work/sweep/{name}/{blocks}/scores" for blocks in analysis_of(wildcards).fragments.swept],
        "genes": genes,
    }


def protocol_files():
    """The scores under each protocol, of the analyses that a table or a figure compares."""
    shown = {series.analysis for figure in study.config.figures for series in figure.series}
    compared = [
        name for name, analysis in study.analyses.items() if study.config.leaky or analysis.name in shown
    ]
    return expand(PROTOCOLS, analysis=compared)


def inputs_to_describe_study(wildcards):
    if wildcards.after == "analyses":
        sections = expand(SECTIONS, analysis=study.analyses, part="after_scores")
        return {"sections": sections, "protocols": protocol_files()}
    samples = study.samples if study.has_reads and READS.engine == "tools" else []
    return {
        "qc": QC,
        "small_rnas": SMALL_RNAS,
        "fastqc": expand("tool_reports/{sample}/{when}", sample=samples, when=["before", "after"]),
    }


def about_analysis(**values):
    """The arguments of a job that reads an analysis's results."""
    return arguments(analysis=analysis_of, specs=specs_of, simulated=study.simulated, **values)
