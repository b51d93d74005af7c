"""Weights as users give them, checked and reduced to a list of edges."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from fastfuzzy.errors import FuzzyError, nearest
from fastfuzzy.inference.columns import Array, real_array
from fastfuzzy.maps.concepts import check_names, is_numbered

MOST_DENSE = 2048  # concepts, in a matrix that is made from a list of edges
MOST_EDGES = 2**32 - 1


class Edges(NamedTuple):
    """The weights that are not zero, in ``np.nonzero`` order."""

    n_concepts: int
    causes: Array
    effects: Array
    weights: Array

    def matrix(self, is_sparse: bool | None = None) -> Any:
        """A NumPy array or a SciPy one, by default as suits the size."""
        shape = (self.n_concepts, self.n_concepts)
        if self.n_concepts > MOST_DENSE if is_sparse is None else is_sparse:
            from scipy.sparse import csr_array

            return csr_array((self.weights, (self.causes, self.effects)), shape=shape)
        dense = np.zeros(shape)
        dense[self.causes, self.effects] = self.weights
        return dense


def read_weights(weights: Any, concepts: Iterable[str] | None) -> tuple[Edges, tuple[str, ...] | None]:
    """The edges of a matrix, and the concepts' names if it or `concepts` gives them."""
    names = None if concepts is None else check_names(concepts)
    if hasattr(weights, "columns") and not is_numbered(weights.columns):
        weights, names = _read_frame(weights, names)
    elif hasattr(weights, "columns") and set(weights.index) == set(weights.columns):
        weights = weights.loc[weights.columns]
    elif (
        hasattr(weights, "columns")
        and weights.index.inferred_type == "string"
        and len(set(weights.shape)) == 1
    ):
        weights, names = _read_frame(weights.set_axis(weights.index, axis=1), names)
    is_sparse = hasattr(weights, "tocsr")
    matrix = weights if is_sparse else real_array(weights, "weights")
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise FuzzyError(
            f"weights must be a square matrix of causes by effects, got the shape {matrix.shape}"
        )
    if names is not None and len(names) != matrix.shape[0]:
        raise FuzzyError(f"there are {len(names)} concepts for a matrix of {matrix.shape[0]}")
    if is_sparse:
        rows = weights.tocsr(copy=True)
        rows.sum_duplicates()
        rows.eliminate_zeros()
        causes, effects = (index.astype(np.intp) for index in rows.nonzero())
        values = real_array(rows.data, "weights")
    else:
        causes, effects = np.nonzero(matrix)
        values = matrix[causes, effects]
    if len(values) > MOST_EDGES:
        raise FuzzyError(f"a map may have at most {MOST_EDGES:,} edges, got {len(values):,}")
    if not (is_finite := np.isfinite(values)).all():
        at = np.argmin(is_finite)
        cause, effect = (repr(names[end[at]]) if names else end[at] for end in (causes, effects))
        raise FuzzyError(f"the weight from {cause} to {effect} must be a finite number, got {values[at]}")
    return Edges(matrix.shape[0], causes, effects, values.astype(np.float64)), names


def align(
    rows: Sequence[str], columns: Sequence[str], axes: tuple[str, str] = ("rows", "columns")
) -> list[int]:
    """For each of `columns`, the position of the row with the same label."""
    positions = {name: at for at, name in enumerate(check_names(rows, axes[0]))}
    check_names(columns, axes[1])
    only_rows = sorted(positions.keys() - set(columns), key=positions.__getitem__)
    only_columns = [name for name in columns if name not in positions]
    for lone, others, (here, there) in [
        (only_rows, only_columns, axes),
        (only_columns, only_rows, axes[::-1]),
    ]:
        if lone:
            listed = ", ".join(map(repr, lone[:8])) + ", ..." * (len(lone) > 8)
            hint = f"; {nearest(lone[0], others)}" if others else ""
            raise FuzzyError(f"the {here} have {listed} but the {there} do not{hint}")
    return [positions[name] for name in columns]


def index_edges(
    edges: Iterable[Any], concepts: Iterable[str] | None
) -> tuple[dict[tuple[int, int], Any], tuple[str, ...]]:
    """(cause, effect, weight) triples by their ends' positions, and the concepts in order of appearance."""
    positions = {name: at for at, name in enumerate(() if concepts is None else check_names(concepts))}
    indexed: dict[tuple[int, int], Any] = {}
    if not isinstance(edges, Iterable):
        raise FuzzyError(f"edges must be a list of (cause, effect, weight), got {edges!r:.100}")
    for edge in edges:
        if isinstance(edge, str) or not hasattr(edge, "__len__") or len(edge) != 3:
            raise FuzzyError(f"an edge must be (cause, effect, weight), got {edge!r:.100}")
        cause, effect, weight = edge
        for name in map(str, (cause, effect)):
            if name not in positions and concepts is not None:
                raise FuzzyError(f"an edge names the unknown concept {name!r}; {nearest(name, positions)}")
            positions.setdefault(name, len(positions))
        ends = positions[str(cause)], positions[str(effect)]
        if ends in indexed:
            raise FuzzyError(f"the edge from {cause!r} to {effect!r} is given twice")
        indexed[ends] = weight
    if not positions:
        raise FuzzyError("a map needs at least one concept")
    return indexed, tuple(positions)


def _read_frame(table: Any, concepts: tuple[str, ...] | None) -> tuple[Array, tuple[str, ...]]:
    """A data frame's columns are effects. Its rows are labelled by its index, by a first column, or not."""
    import narwhals.stable.v2 as nw

    check_names(table.columns, "columns")
    frame = nw.from_native(table, eager_only=True)
    columns, index = list(frame.iter_columns()), nw.maybe_get_index(frame)
    rows = None if index is None or is_numbered(index) else list(index)
    if rows is None and columns and columns[0].dtype in (nw.String, nw.Categorical, nw.Object):
        rows = columns.pop(0).to_list()
    names = tuple(str(column.name) for column in columns)
    values = np.array([real_array(one.to_numpy(), f"column {one.name!r}") for one in columns], np.float64).T
    matrix = np.where(np.isnan(values), 0.0, values)
    if rows is not None:
        matrix = matrix[align([str(row) for row in rows], names)]
    if concepts is None or matrix.shape != (len(names), len(names)):
        return matrix, names
    order = align(names, concepts, ("weights", "concepts"))
    return matrix[np.ix_(order, order)], concepts
