"""From a dataset to a model's matrix. Each step is fitted on training samples alone."""
