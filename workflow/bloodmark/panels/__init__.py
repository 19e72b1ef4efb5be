"""A panel as an assay: the saved model that needs only its own features, its formula and its report."""
