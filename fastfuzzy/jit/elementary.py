"""The exponential as plain arithmetic: a loop that calls the C library's does not vectorise."""

import numpy as np

from fastfuzzy.jit.options import compiled

# Adding this rounds a number to an integer, and leaves that integer in the low bits.
_ROUNDER = 1.5 * 2.0**52
_LN2_HIGH, _LN2_LOW = 0.6931471803691238, 1.9082149292705877e-10


@compiled(inline=True)
def exp(x: float) -> float:
    """e to the `x`, within two units in the last place. Results below 1e-307 are 0: subnormals are slow."""
    bounded = -707.0 if x < -707.0 else x
    bounded = 710.0 if bounded > 710.0 else bounded
    shifted = bounded * 1.4426950408889634 + _ROUNDER
    k = shifted - _ROUNDER
    r = bounded - k * _LN2_HIGH - k * _LN2_LOW
    p = 2.510038549551032e-08 * r + 2.7620088445409746e-07
    p = ((p * r + 2.7557268459997064e-06) * r + 2.4801521295954376e-05) * r + 0.00019841269863053618
    p = ((p * r + 0.0013888888917213717) * r + 0.008333333333330062) * r + 0.04166666666662413
    p = (((p * r + 0.16666666666666669) * r + 0.5000000000000001) * r + 1.0) * r + 1.0
    # 2^k itself overflows just before the result does, so build half of it.
    half = np.int64((np.float64(shifted).view(np.int64) + 1022) << 52).view(np.float64)
    return 0.0 if x < -707.0 else (p + p) * half
