"""Where runs are looked up and downloaded from."""

from bloodmark.study.settings.base import Settings


class ArchiveSettings(Settings):
    pass
