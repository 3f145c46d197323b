"""The processor's count of set bits, for numba kernels."""

from typing import Any

from numba import types
from numba.extending import intrinsic


def _count_bits(_context: Any, word: Any) -> Any:
    def emit(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), emit


popcount: Any = intrinsic(_count_bits)
