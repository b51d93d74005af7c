"""Populations on a GPU, beside CuPy and PyTorch. Times are for one tick, with the states already there.

Each peer is tried with a row for each agent and with a row for each concept, and its better time counts.
Both sides record each concept's mean in every tick.
"""

import time
import warnings
from functools import partial

import numpy as np

import fastfuzzy as ff

from ..map_models import small_weights
from ..population_models import STRENGTH, crowd
from ._harness import Unavailable, best_times, check_agreement, speedup

TICKS = 20


def in_cupy(given):
    """The library's products, and a fused kernel for each run of elementwise work."""
    import cupy as cp
    from cupyx.scipy import sparse

    sigmoid = cp.ElementwiseKernel("T z", "T x", "x = 1 / (1 + exp(-z))")
    mix = cp.ElementwiseKernel("T heard", "T x", f"x += T({STRENGTH}) * (heard - x)")
    averaging = sparse.csr_matrix(_averaging(given)) if "network" in given else None
    return cp, cp.asarray, lambda z: sigmoid(z, z), lambda x, heard: mix(heard, x), averaging, cp.asnumpy


def in_torch(given):
    import torch

    on_gpu, averaging = partial(torch.as_tensor, device="cuda"), None
    if "network" in given:
        matrix = _averaging(given)
        with warnings.catch_warnings(action="ignore"):
            parts = map(on_gpu, (matrix.indptr, matrix.indices, matrix.data))
            averaging = torch.sparse_csr_tensor(*parts, matrix.shape)
    return (
        torch,
        on_gpu,
        torch.sigmoid_,
        lambda x, heard: x.lerp_(heard, STRENGTH),
        averaging,
        lambda x: x.cpu().numpy(),
    )


def _averaging(given):
    from scipy import sparse

    matrix = sparse.csr_matrix(given["network"] / 10, dtype=given["states"].dtype)
    matrix.sum_duplicates()
    return matrix


def peer_run(library, given, is_by_agent):
    """A function that takes `TICKS` more ticks, and returns their means."""
    xp, on_gpu, sigmoid, mix, averaging, to_host = library
    dtype, (causes, effects) = given["states"].dtype, np.nonzero(small_weights())
    laid_out = lambda table: on_gpu(np.ascontiguousarray(table if is_by_agent else table.T, dtype))  # noqa: E731
    X, own = laid_out(given["states"]), laid_out(given["weights"]) if "weights" in given else None
    matrix, causes = laid_out(small_weights() if own is None else np.eye(20)[effects]), on_gpu(causes)
    shares = on_gpu(np.full(len(given["states"]), 1 / len(given["states"]), dtype))

    def run():
        nonlocal X
        means = []
        for _ in range(TICKS):
            if averaging is not None:
                concepts = X.T if is_by_agent else X
                mix(concepts[1], averaging @ concepts[0])
            if own is not None:
                X = X[:, causes] if is_by_agent else X[causes]
                X *= own
            X = sigmoid(X @ matrix if is_by_agent else matrix @ X)
            means.append(shares @ X if is_by_agent else X @ shares)
        return to_host(xp.stack(means))

    return run


def beside_peers(name, n_agents, **options):
    for dtype in ("float64", "float32"):
        try:
            ff.maps.Population(**crowd(1, dtype=dtype)).run(0, device="cuda")
        except ff.FuzzyError as reason:
            raise Unavailable(reason) from None
        given = crowd(n_agents, dtype=dtype, **options)
        people = ff.maps.Population(**given).run(TICKS, device="cuda")
        means, timed = people.means[1:], partial(best_times, seconds=0.2, clock=time.perf_counter)
        for peer, library in [("CuPy", in_cupy), ("PyTorch", in_torch)]:
            prepared = library(given)
            runs = [peer_run(prepared, given, is_by_agent) for is_by_agent in (True, False)]
            for run in runs:
                check_agreement(peer, means, run(), 1e-10 if dtype == "float64" else 1e-3)
            ours, *theirs = timed(partial(people.run, TICKS, device="cuda"), *runs)
            yield speedup(f"{n_agents:,} agents, {name}, {dtype}", ours / TICKS, peer, min(theirs) / TICKS, 3)


CASES = {
    f"{name}-{millions}m": partial(beside_peers, name, millions * 1_000_000, **options)
    for millions in (1, 10)
    for name, options in {
        "own": {"has_own": True},
        "small-world": {"rewired": 0.1},
        "random": {"rewired": 1.0},
    }.items()
}
