"""Layout detection, trimming, collapsing and k-mers."""
