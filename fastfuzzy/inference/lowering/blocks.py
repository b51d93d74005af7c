"""Summarises curved sets block by block, for unions under min or product implication. See src/blocks.pxi."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from fastfuzzy.inference.assembly import OPCODES, READINGS
from fastfuzzy.inference.graph import Integers, Node
from fastfuzzy.inference.lowering.outlines import Sheet, segment_masses

_BLOCK = 32
_STRIDE = 16


def by_blocks(
    sheet: Sheet, set_indices: Integers, heights: Sequence[Node], implication: str, reading: str
) -> Node:
    """The "centroid", the "bisector" (NaN if it is in a gap) or the two ends of the "interval"."""
    n_blocks = -(-(len(sheet.x) - 1) // (_BLOCK * _STRIDE)) * _STRIDE
    padding = 0, n_blocks * _BLOCK + 8 - len(sheet.x)
    x, values = np.pad(sheet.x, padding, "edge"), np.pad(sheet.values, ((0, 0), padding), "edge")
    edges = x[::_BLOCK]
    windows = sliding_window_view(values, _BLOCK + 1, axis=1)[:, ::_BLOCK]
    masses = [
        one[:, :-7].reshape(len(values), n_blocks, _BLOCK).sum(axis=2) for one in segment_masses(x, values)
    ]
    tables = np.hstack([values, windows.min(axis=2), windows.max(axis=2), *masses])
    shared = np.concatenate([x, np.diff(edges), (edges[:-1] + edges[1:]) / 2])
    indices = [
        READINGS[reading],
        OPCODES[implication],
        n_blocks,
        *(len(shared) + set_indices * tables.shape[1]),
    ]
    return Node("blocks", heights, np.concatenate([shared, tables.ravel()]), indices, 2)
