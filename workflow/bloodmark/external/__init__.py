"""Whether a model holds in other samples and adds to clinical practice, and how to recalibrate it."""
