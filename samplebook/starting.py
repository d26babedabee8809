"""Cuts the time that a command spends on starting its libraries. A program that imports samplebook
is left as it is.
"""

import atexit
import gc
import os
import sys
from importlib.util import LazyLoader, find_spec, module_from_spec


def tune_the_process() -> None:
    """This must come before numpy is imported."""
    # The libraries make many lasting objects, which the collector would visit over and over.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # Idle OpenBLAS threads spin for 2^28 cycles unless told otherwise, on cores that Quarto needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")


def defer_numpys_tools() -> None:
    """scipy imports all of numpy, and a tenth of a small study's time would go on these two."""
    import numpy as np

    for name in ("numpy.f2py", "numpy.testing"):
        if name not in sys.modules and (spec := find_spec(name)) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            sys.modules[name] = module = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name.removeprefix("numpy."), module)
