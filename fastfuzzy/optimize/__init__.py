"""General optimisers. Numba is imported only when one that needs it is first used."""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

from fastfuzzy.optimize.genetic import genetic_algorithm

if TYPE_CHECKING:
    from fastfuzzy.optimize.swarm import particle_swarm

__all__ = [
    "genetic_algorithm",
    "particle_swarm",
]

# Names that need Numba, and the module of each. Import them under TYPE_CHECKING too, and add them to __all__.
_LAZY: dict[str, str] = {"particle_swarm": "swarm"}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in _LAZY:
            return getattr(_import_module(f"{__name__}.{_LAZY[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
