"""Integer casts for kernels, typed as plain `int` so that annotations can stay simple."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

# One type for every integer argument, so that a callee is compiled once and not per literal or width.
signed = cast(Callable[[Any], int], np.int64)
# As an index, this spares the test for a negative one.
unsigned = cast(Callable[[Any], int], np.uint64)
