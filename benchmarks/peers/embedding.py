"""Models inside a host's loop, beside what the host would otherwise call. Times are for one row."""

import time
from functools import partial

import numba
import numpy as np
from scipy import integrate

import fastfuzzy as ff

from ..embedding import each_row, each_state, map_and_states
from ..systems import SYSTEMS, rows
from ._engines import in_ferrifuzz
from ._harness import Figure, best_times, check_agreement, speedup


def system_in_numba():
    for name, least in (("triangles49", 30), ("triangles625", 2), ("gaussians", 2)):
        system = SYSTEMS[name]()
        X, evaluate = rows(system, 20_000), in_ferrifuzz(system).evaluate
        listed_rows = X[:1000].tolist()
        call = partial(each_row, ff.embed.to_numba(system), X, np.empty(len(X)))

        def peer(evaluate=evaluate, listed_rows=listed_rows):
            return list(map(evaluate, listed_rows))

        check_agreement("ferrifuzz", call()[: len(listed_rows)], peer(), 0.01)
        ours, theirs = np.divide(best_times(call, peer), [len(X), len(listed_rows)])
        yield speedup(f"one row from @njit, {name}", ours, "ferrifuzz", theirs, least)


@numba.njit
def _step_by_hand(weights, states, out):
    for row in range(len(states)):
        out[row] = 0
        for cause in range(len(weights)):
            for effect in range(len(weights)):
                out[row, effect] += states[row, cause] * weights[cause, effect]
        for effect in range(len(weights)):
            out[row, effect] = 1 / (1 + np.exp(-out[row, effect]))
    return out


def step_in_numba():
    model, states = map_and_states(5_000)
    call = partial(each_state, ff.embed.to_numba(model), states, np.empty_like(states))
    peer = partial(_step_by_hand, model.weights, states, np.empty_like(states))
    check_agreement("a loop by hand", call(), peer(), 1e-14)
    ours, theirs = np.divide(best_times(call, peer), len(states))
    yield speedup("one step from @njit, 20 concepts", ours, "a Numba loop by hand", theirs)


def in_quadpack():
    system = SYSTEMS["triangles49"]()
    evaluate, options = in_ferrifuzz(system).evaluate, {"epsabs": 1e-3, "limit": 200}
    calls = [
        partial(integrate.nquad, function, [(0, 1)] * 2, opts=options, full_output=True)
        for function in (ff.embed.to_scipy(system), lambda *row: evaluate(row)[0])
    ]
    (our_mean, _, our_work), (their_mean, _, their_work) = (call() for call in calls)
    check_agreement("ferrifuzz", np.array(our_mean), their_mean, 0.01)
    ours, theirs = np.divide(best_times(*calls), [our_work["neval"], their_work["neval"]])
    yield speedup("one row inside nquad, 49 rules", ours, "ferrifuzz", theirs, 2)


def on_dask():
    import dask.array as da

    system = SYSTEMS["triangles49"]()
    X = rows(system, 10_000_000)
    lazy = system.evaluate(da.from_array(X, (500_000, 2), name=False))
    calls = partial(lazy.compute, num_workers=2), partial(system.evaluate, X, threads=2)
    check_agreement("a local call", calls[0](), calls[1](), tolerance=0)
    ours, local = np.divide(best_times(*calls, clock=time.perf_counter), len(X))
    yield Figure(
        "20 Dask blocks on two threads, by the wall",
        ours / local,
        ours=ours,
        peer="our local call",
        theirs=local,
    )


CASES = {"numba_system": system_in_numba, "numba_step": step_in_numba, "scipy": in_quadpack, "dask": on_dask}
