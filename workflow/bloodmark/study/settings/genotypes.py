"""How HLA and KIR types are read."""

from bloodmark.study.settings.base import Settings


class GenotypeSettings(Settings):
    pass
