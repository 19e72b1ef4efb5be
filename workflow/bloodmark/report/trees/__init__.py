"""The report's section on decision trees."""
