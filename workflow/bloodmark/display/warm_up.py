"""Importing this loads what a first figure would: the renderers, the fonts and the colour maps."""

import matplotlib.backends.backend_agg
import matplotlib.backends.backend_pdf
import matplotlib.style  # noqa: F401
from PIL import Image

Image.preinit()
