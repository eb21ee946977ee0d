"""Scripts that measure the project's targets. Run them from the checkout with `python -m`."""

from pointer_tsp.config import Config
from pointer_tsp.support.runtime import start_tensorflow

start_tensorflow(Config())  # as the command line does, so that timings match it
