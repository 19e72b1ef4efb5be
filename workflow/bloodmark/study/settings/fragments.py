"""Sub-datasets cut from each sample's reads."""

from bloodmark.study.settings.base import Settings


class FragmentSettings(Settings):
    pass
