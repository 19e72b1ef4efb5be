"""One module for each costly part of bloodmark, timed beside a peer or a plain script."""
