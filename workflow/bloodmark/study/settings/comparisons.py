"""Feature rankings, expert panels and univariate tests."""

from bloodmark.study.settings.base import Settings


class PanelSettings(Settings):
    pass


class UnivariateSettings(Settings):
    pass
