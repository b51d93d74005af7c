import os
import zlib

import numpy as np
import pytest

from fastfuzzy import _native


@pytest.fixture
def rng(request):
    """Seeded by the test's name. Set FASTFUZZY_TEST_SEED to another number to draw other cases."""
    return np.random.default_rng(
        [zlib.crc32(request.node.name.encode()), int(os.getenv("FASTFUZZY_TEST_SEED", "0"))]
    )


@pytest.fixture(params=_native.available())
def instruction_set(request):
    before = _native.in_use()
    _native.use(request.param)
    yield request.param
    _native.use(before)
