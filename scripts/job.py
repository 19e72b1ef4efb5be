"""The entry point of every rule: job.py STAGE:FUNCTION LOG [VERSION]"""

import sys

from bloodmark.runtime.client import main

sys.exit(main(*sys.argv[1:3]))
