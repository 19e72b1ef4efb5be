"""The default model."""

from bloodmark.models.auto.classifier import AutoClassifier

__all__ = ["AutoClassifier"]
