"""Work on a training matrix that reads no label, so that permutations and grids can do it once."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

Result = TypeVar("Result")


@dataclass
class SharedWork:
    """Owned by a prepared fold, and never by an estimator, so it cannot outlive its matrix."""

    matrix: Any
    # Where rows are prepared one by one, the work on the whole cohort, and this matrix's rows in it.
    cohort: "tuple[SharedWork, np.ndarray] | None" = None
    results: dict[Hashable, Any] = field(default_factory=dict)

    def derive(self, function: Callable[..., Result], *arguments: Hashable) -> Result:
        key = (function, *arguments)
        if key not in self.results:
            self.results[key] = function(self.matrix, *arguments)
        return self.results[key]
