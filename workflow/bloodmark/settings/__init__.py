"""Every config key, declared once."""
