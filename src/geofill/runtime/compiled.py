"""Compiles the few loops that NumPy cannot express. Numba is slow to import, so import this module late."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

from geofill.runtime.folders import cache_folder

if not os.access(Path(__file__).parents[1], os.W_OK):
    vars(numba.config)["CACHE_DIR"] = str(cache_folder() / "kernels")


def compiled[Kernel: Callable[..., Any]](*, any_order: bool = False) -> Callable[[Kernel], Kernel]:
    """Machine code, kept between runs and free of the GIL. `any_order` lets sums be regrouped, for speed."""

    def compile_it(kernel: Kernel) -> Kernel:
        return cast(Kernel, numba.njit(kernel, cache=True, nogil=True, error_model="numpy", fastmath=any_order))

    return compile_it
