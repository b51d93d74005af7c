"""Time fastfuzzy beside its peers, check that the answers agree, and print the ratios."""

import argparse
import os
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

# Each is read once, when its library loads. Rayon is ferrifuzz's pool.
THREAD_SETTINGS = ("RAYON_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS")


def main():
    modules = pkgutil.iter_modules([str(Path(__file__).parent)])
    areas = [module.name for module in modules if not module.name.startswith("_")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("area", nargs="?", choices=areas, help="by default, every area")
    parser.add_argument("filters", nargs="*", help="run only the cases whose name holds one of these")
    arguments = parser.parse_args()

    os.environ.update(dict.fromkeys(THREAD_SETTINGS, "1"))
    from ._harness import HEADER, Disagreement, Unavailable

    cases = {
        f"{area}.{name}": case
        for area in ([arguments.area] if arguments.area else areas)
        for name, case in import_module(f"{__package__}.{area}").CASES.items()
        if any(part in name for part in arguments.filters or [""])
    }
    if not cases:
        parser.error(f"no case is named like {' or '.join(arguments.filters)}")
    print(HEADER)
    n_disagreements = 0
    for name, case in cases.items():
        print(name)
        try:
            for figure in case():
                print(figure, flush=True)
        except (Unavailable, ModuleNotFoundError) as reason:
            print(f"  skipped: {reason}")
        except Disagreement as fault:
            print(f"  ANSWERS DIFFER: {fault}")
            n_disagreements += 1
    return 1 if n_disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
