"""The report's section on HLA and KIR types."""
