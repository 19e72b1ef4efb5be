"""The entry point of every rule."""

import sys

from bloodmark.jobs.runner import main

sys.exit(main(sys.argv[1]))
