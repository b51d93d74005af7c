"""The inference engine beside ferrifuzz, fuzzylite, scikit-fuzzy and NumPy. Times are for one row."""

import re
import statistics
import sys
import time
from functools import partial

import numpy as np

import fastfuzzy as ff

from ..systems import FIRST_ANSWER, SYSTEMS, grid_definition, rows
from ._engines import in_ferrifuzz, in_numpy, in_scikit_fuzzy, run_fuzzylite
from ._harness import (
    Disagreement,
    Figure,
    Unavailable,
    best_times,
    check_agreement,
    corpus,
    in_new_process,
    speedup,
)

N_ROWS = 100_000
N_PEER_ROWS = 1_000  # a peer's time for a row has settled by here


def beside_ferrifuzz(name, work, least, share=1.0):
    """It samples the output in 200 steps. Its time is the best of its three ways to take many rows."""
    system = SYSTEMS[name]()
    peer, X = in_ferrifuzz(system), rows(system, N_ROWS)
    few = X[:N_PEER_ROWS]
    arrays = {variable.name: x.copy() for variable, x in zip(system.inputs, few.T, strict=True)}
    lists, listed_rows = {name: x.tolist() for name, x in arrays.items()}, few.tolist()
    answers = peer.compute_batch(arrays)["y"]
    check_agreement("ferrifuzz", system.evaluate(X, threads=1)[:N_PEER_ROWS], answers, 0.01, share)
    ours, *theirs = best_times(
        partial(system.evaluate, X, threads=1),
        partial(peer.compute_batch, arrays),
        partial(peer.compute_batch, lists),
        lambda: list(map(peer.evaluate, listed_rows)),
    )
    yield speedup(work, ours / N_ROWS, "ferrifuzz", min(theirs) / N_PEER_ROWS, least)


def one_row():
    system = SYSTEMS["triangles49"]()
    evaluate, listed_rows = in_ferrifuzz(system).evaluate, rows(system, 5_000).tolist()

    def ours():
        return [system(a, b) for a, b in listed_rows]

    def theirs():
        return [evaluate(row) for row in listed_rows]

    check_agreement("ferrifuzz", np.array(ours()), theirs(), 0.01)
    our_time, their_time = np.divide(best_times(ours, theirs), len(listed_rows))
    yield speedup("one row from Python, 49 rules", our_time, "ferrifuzz", their_time, 15)


def beside_numpy():
    system = SYSTEMS["sugeno"]()
    peer, X = in_numpy(system), rows(system, N_ROWS)
    check_agreement("NumPy", system.evaluate(X, threads=1), peer(X, 1024), 1e-10)
    blocked = [partial(peer, X, block) for block in (256, 512, 1024, 2048, 4096)]
    ours, *theirs = np.divide(best_times(partial(system.evaluate, X, threads=1), *blocked), N_ROWS)
    yield speedup("Sugeno, 8 inputs, 32 Gaussian rules", ours, "NumPy in blocks", min(theirs), 2.5)


def beside_scikit_fuzzy():
    system = SYSTEMS["triangles49"]()
    peer, X = in_scikit_fuzzy(system), rows(system, N_ROWS)
    few = X[:300]
    # It samples the inputs too, and so rounds off each peak that lies between two samples.
    check_agreement("scikit-fuzzy", system.evaluate(few), peer(few), 0.02, share=0.98)
    ours, theirs = best_times(partial(system.evaluate, X, threads=1), partial(peer, few))
    yield speedup("Mamdani, 2 x 7 triangles, 49 rules", ours / len(X), "scikit-fuzzy", theirs / len(few), 2)


def beside_fuzzylite(work, system, fll_text, least, table=None):
    """Nothing if fuzzylite cannot read the model. It samples each output at its default of 100 points.

    A few models mean something else to fuzzylite 6 than to its successor, which made their reference `table`.
    Our answers are then held to that, and the line says so.
    """
    X = rows(system, N_ROWS)
    at_default = re.sub(r"(defuzzifier: *\w+) +\d+", r"\1", fll_text)
    if not (timing := run_fuzzylite(at_default, X[:N_PEER_ROWS])):
        return
    peer, (answers, theirs) = "fuzzylite C++", timing
    two_cells = np.array([np.ptp(output.range) / 50 for output in system.outputs])
    try:
        check_agreement(peer, system.evaluate(X)[:N_PEER_ROWS], answers, two_cells, share=0.95)
    except Disagreement:
        if table is None:
            raise
        inputs, expected = np.hsplit(np.loadtxt(table, skiprows=1), [len(system.inputs)])
        check_agreement(table.name, system.evaluate(inputs), expected, two_cells / 20)
        peer = "fuzzylite (differs)"
    (ours,) = best_times(partial(system.evaluate, X, threads=1), seconds=0.03)
    yield speedup(work, ours / N_ROWS, peer, theirs, least)


def grids_beside_fuzzylite():
    for name in ("triangles49", "triangles625"):
        system = SYSTEMS[name]()
        work = f"Mamdani, {len(system.rules)} rules"
        yield from beside_fuzzylite(work, system, ff.formats.dumps(system, "fll"), 2)


def corpus_beside_fuzzylite():
    folder, ratios = corpus() / "models" / "fll", []
    for path in sorted(folder.rglob("*.fll")):
        name, text = path.relative_to(folder).with_suffix("").as_posix(), path.read_text(encoding="utf-8")
        for figure in beside_fuzzylite(name[-43:], ff.load(path), text, 10, path.with_suffix(".fld")):
            ratios.append(figure.value)
            yield figure
    yield Figure(f"geometric mean of {len(ratios)} models", statistics.geometric_mean(ratios), least=100)
    yield Figure("the worst of them", min(ratios), least=10)


def many_rules():
    definition = grid_definition(6, 5)
    (building,) = best_times(lambda: ff.System(*definition)(*[0.5] * 6), rounds=2)
    yield Figure("15,625 rules, from text to first answer", building, " s", most=1)
    systems = ff.System(*definition), SYSTEMS["triangles625"]()
    calls = [partial(system.evaluate, rows(system, N_ROWS), threads=1) for system in systems]
    few = rows(systems[0], 30)
    check_agreement(
        "ferrifuzz", systems[0].evaluate(few), [*map(in_ferrifuzz(systems[0]).evaluate, few)], 0.01
    )
    large, small = np.divide(best_times(*calls), N_ROWS)
    yield Figure("15,625 rules, a row", large / small, most=8, ours=large, peer="our 625 rules", theirs=small)


_EXTRA_MEMORY = """
import numpy as np
from benchmarks.peers._harness import megabytes
from benchmarks.systems import SYSTEMS

system, X = SYSTEMS["triangles49"](), np.random.default_rng(0).random((10_000_000, 2))
before = megabytes("VmRSS")
result = system.evaluate(X, threads=2)
print(megabytes("VmHWM") - before - result.nbytes / 1e6)
"""


def two_threads():
    system = SYSTEMS["triangles49"]()
    X = rows(system, 10_000_000)
    calls = [partial(system.evaluate, X, threads=threads) for threads in (2, 1)]
    check_agreement("one thread", calls[0](), calls[1](), tolerance=0)
    two, one = np.divide(best_times(*calls, clock=time.perf_counter), len(X))
    yield speedup("two threads, 10 million rows, by the wall", two, "our one thread", one, 1.8)
    if sys.platform != "linux":
        raise Unavailable("peak memory is read from /proc")
    yield Figure("memory beyond input and output", in_new_process(_EXTRA_MEMORY), " MB", most=50)


def first_answer():
    timed = "import time\nstart = time.process_time()\n{}\nprint(time.process_time() - start)".format
    runs = [[in_new_process(timed(code)) for code in (FIRST_ANSWER, "import numpy")] for _ in range(7)]
    ours, theirs = np.min(runs, axis=0)
    yield Figure(
        "import, build, first answer", ours / theirs, most=1.5, ours=ours, peer="import numpy", theirs=theirs
    )


_FERRIFUZZ_CASES = [
    ("triangles49", "Mamdani, 2 x 7 triangles, 49 rules", 150),
    ("triangles625", "Mamdani, 4 x 5 triangles, 625 rules", 200),
    ("trapezoids", "Mamdani, irregular trapezoids", 100),
    ("gaussians", "Mamdani, Gaussians throughout", 40),
    ("bisector", "bisector, 49 rules", 30, 0.97),  # a sampled bisector can jump across a gap
    ("mom", "mean of maxima, 49 rules", 30, 0.99),  # and samples can miss the higher of two tops
    ("type2_triangles", "type-2 Mamdani, 49 rules, triangles", 20),
    ("type2_gaussians", "type-2 Mamdani, 49 rules, Gaussians", 20),
    ("type2_sugeno", "type-2 Sugeno, 49 rules", 20),
]
CASES = {
    **{case[0]: partial(beside_ferrifuzz, *case) for case in _FERRIFUZZ_CASES},
    "one_row": one_row,
    "numpy_sugeno": beside_numpy,
    "many_rules": many_rules,
    "threads": two_threads,
    "import": first_answer,
    "scikit_fuzzy": beside_scikit_fuzzy,
    "fuzzylite": grids_beside_fuzzylite,
    "corpus": corpus_beside_fuzzylite,
}
