"""The config, the sample sheet and the questions asked of them."""
