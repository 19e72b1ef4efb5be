"""The classifiers. registry.py lists them."""
