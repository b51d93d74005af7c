"""A map's edges as the flat arrays that kernels read."""

from typing import Any, NamedTuple

import numpy as np

from fastfuzzy.inference.columns import Array
from fastfuzzy.maps.edges import Edges
from fastfuzzy.maps.lanes import ALIGNMENT, LANE_BYTES

_WINDOW = 1024


class Wiring(NamedTuple):
    """Edges grouped by effect. Group k feeds concept ``effects[k]``, and spans ``starts[k:k + 2]``.

    `slots` gives each edge's place in ``np.nonzero`` order. `panels` is empty, or the whole matrix.
    """

    effects: Array
    starts: Array
    causes: Array
    slots: Array
    weights: Array
    panels: Array


def wire(edges: Edges, dtype: Any) -> Wiring:
    n_concepts = edges.n_concepts
    degrees = np.bincount(edges.effects, minlength=n_concepts)
    # Groups of equal length follow one another, so the processor predicts where each one ends.
    effects = np.lexsort((degrees, np.arange(n_concepts) // _WINDOW))
    slots = np.argsort(np.argsort(effects)[edges.effects], kind="stable")
    starts = np.concatenate([[0], np.cumsum(degrees[effects])])
    indices = (array.astype(np.uint32) for array in (effects, starts, edges.causes[slots], slots))
    return Wiring._make([*indices, edges.weights[slots].astype(dtype), np.empty(0, dtype)])


def pack_panels(edges: Edges, dtype: Any) -> Array:
    """The matrix in panels of one `Lanes` of effects, each listing every cause, from an aligned address."""
    itemsize = np.dtype(dtype).itemsize
    width, n_concepts = LANE_BYTES // itemsize, edges.n_concepts
    store = np.zeros(-(-n_concepts // width) * n_concepts * width + ALIGNMENT, dtype)
    panels = store[-store.ctypes.data % ALIGNMENT // itemsize :]
    panel, lane = np.divmod(edges.effects, width)
    panels[(panel * n_concepts + edges.causes) * width + lane] = edges.weights
    return panels
