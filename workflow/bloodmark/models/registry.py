"""Every model by name. Nothing heavy is imported here, because reading a config needs it."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Literal

# reads: the Dataset itself. counts: raw counts. genotypes: allele codes. numeric: normalised and scaled.
Input = Literal["reads", "counts", "genotypes", "numeric"]

OFFERED: dict[str, tuple[Input, ...]] = {
    "reads": ("reads", "counts", "numeric"),
    "counts": ("counts", "numeric"),
    "microarray": ("numeric",),
    "analytes": ("numeric",),
    "genotypes": ("genotypes", "numeric"),
}


@dataclass(frozen=True)
class Context:
    """What an estimator may know before it sees data."""

    kind: str
    takes: Input
    seed: int
    positive: str | None


@dataclass(frozen=True)
class ModelType:
    builder: str  # "module:function" in this package, which takes a Context and returns a classifier
    takes: tuple[Input, ...] = ("numeric",)  # in order of preference
    extra: str | None = None  # the optional dependency, and conda environment, that it needs

    def input_for(self, kind: str) -> Input | None:
        return next((form for form in self.takes if form in OFFERED[kind]), None)

    def build(self, context: Context) -> Any:
        module, function = self.builder.split(":")
        return getattr(import_module(f"bloodmark.models.{module}"), function)(context)


MODELS = {
    "auto": ModelType("auto:build"),
    "logistic": ModelType("logistic:build"),
    "rf": ModelType("forest:build_random_forest"),
    "extra_trees": ModelType("forest:build_extra_trees"),
    "lda_rf": ModelType("lda_rf:build", takes=("counts", "numeric")),
    "mlp": ModelType("mlp:build"),
    "svm_rfe": ModelType("svm_rfe:build"),
    "lstm": ModelType("lstm:build", takes=("reads",), extra="lstm"),
    "ft": ModelType("functional_tree:build"),
    "adaboost_ft": ModelType("real_adaboost:build"),
    "tree": ModelType("tree:build", takes=("genotypes", "numeric")),
    "naive_bayes": ModelType("naive_bayes:build", takes=("genotypes", "numeric")),
    "tree_vote": ModelType("encoding_vote:build", takes=("genotypes",)),
}
