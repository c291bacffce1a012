"""The modules that the fork server imports once, so that each worker starts in milliseconds."""

import gc
import importlib
import os

# Each BLAS thread reserves a buffer, which would count towards a worker's memory limit.
os.environ["OPENBLAS_NUM_THREADS"] = "1"
importlib.import_module("pebble")
importlib.import_module("scipy.special")
importlib.import_module("seedgrade.catalog.loading")
importlib.import_module("seedgrade.workers.execution")
importlib.import_module("seedgrade.courses.submissions.grading_task")
importlib.import_module("seedgrade.courses.offerings.practice_task")
# The garbage collector would otherwise copy these pages into every worker.
gc.freeze()
