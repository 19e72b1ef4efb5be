"""How tables are read, and each kind's preprocessing."""

from bloodmark.study.settings.base import Settings


class TableSettings(Settings):
    pass


class PreprocessSettings(Settings):
    pass
