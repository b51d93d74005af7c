"""Outputs whose terms are fuzzy sets: chooses the fastest exact way to defuzzify each."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from fastfuzzy._native.opcodes import Reading
from fastfuzzy.inference.assembly import OPCODES
from fastfuzzy.inference.graph import Node, apply, constant, fold, linear, s_norm, t_norm
from fastfuzzy.inference.lowering import segments
from fastfuzzy.inference.lowering.cells import find_cells, total_mass
from fastfuzzy.inference.lowering.firing import Firing
from fastfuzzy.inference.lowering.hedges import bound_under
from fastfuzzy.inference.lowering.integrator import (
    Entry,
    Plan,
    distinct_sets,
    has_straight_result,
    integrate,
    plan_for,
    slack,
)
from fastfuzzy.inference.lowering.outlines import Axis, OutputSet, outline, straight_sheet
from fastfuzzy.inference.lowering.sugeno import Answer, mean_bounds
from fastfuzzy.inference.lowering.underflow import lift
from fastfuzzy.inference.model import Vote
from fastfuzzy.inference.operators import MAXIMA, Hedge
from fastfuzzy.inference.shapes import Shape
from fastfuzzy.inference.terms import bounds
from fastfuzzy.inference.variables import Variable


def entries_of(firing: Firing, output: Variable, upper: bool) -> list[Entry]:
    """What the output's set is made of. Rules that imply one set are merged where that changes nothing."""
    votes, aggregation = firing.model.votes[output.name], cast(str, output.aggregation)

    def key(vote: Vote) -> tuple[str, tuple[Hedge, ...], str]:
        return (
            vote.conclusion.term,
            vote.conclusion.hedges,
            cast(str, firing.block(vote.rule_idx).implication),
        )

    if aggregation == "max" or (aggregation == "sum" and all(key(vote)[2] == "product" for vote in votes)):
        merged = firing.merge(votes, key, aggregation, upper)
        heights = [(target, merged[target]) for target in dict.fromkeys(map(key, votes))]
    else:
        heights = [(key(vote), firing.vote_strength(vote, upper)) for vote in votes]
    return [
        Entry(
            OutputSet(cast(Shape, bounds(output.terms[term])[bound_under(hedges, upper)]), hedges),
            implication,
            height,
        )
        for (term, hedges, implication), height in heights
    ]


def mamdani_answer(firing: Firing, output: Variable, lifted: bool) -> Answer:
    entries = [entry for upper in firing.bounds for entry in entries_of(firing, output, upper)]
    heights = [entry.height for entry in entries]
    if lifted:
        entries = [
            entry._replace(height=height) for entry, height in zip(entries, lift(heights), strict=True)
        ]
    axis = Axis(*output.range)
    if firing.model.is_type2:
        low, high = map(axis.from_units, _interval(entries, output, axis))
    else:
        low = high = axis.from_units(_defuzzified(entries, output, axis))
    return Answer(low, high, fold("max", heights))


def _defuzzified(entries: list[Entry], output: Variable, axis: Axis) -> Node:
    aggregation, defuzzifier = cast(str, output.aggregation), cast(str, output.defuzzifier)
    wide = [entry for entry in entries if not outline(entry.member, axis).spikes()]
    sampling = output.sampling if wide else None
    if defuzzifier == "centroid":
        answer = _centroid(wide, aggregation, axis) if wide and not sampling else None
        if wide and answer is None:
            answer = integrate(
                wide, aggregation, axis, plan_for(wide, aggregation, "centroid", axis, sampling)
            )
        if spikes := _spikes(entries, aggregation, axis):
            of_spikes = linear(list(spikes.values()), list(spikes)) / fold("sum", list(spikes.values()))
            return of_spikes if answer is None else apply("fill", answer, of_spikes)
        return cast(Node, answer)
    if not sampling and defuzzifier in MAXIMA and aggregation == "max":
        return _tops(entries, defuzzifier, axis)
    if not sampling and defuzzifier == "bisector" and (located := _bisector(entries, aggregation, axis)):
        return located
    return integrate(entries, aggregation, axis, plan_for(entries, aggregation, defuzzifier, axis, sampling))


def _interval(entries: list[Entry], output: Variable, axis: Axis) -> tuple[Node, Node]:
    """`entries` has the lower sets and then the upper ones."""
    aggregation, half = cast(str, output.aggregation), len(entries) // 2
    node = integrate(entries, aggregation, axis, plan_for(entries, aggregation, "interval", axis, None))
    lower, upper = (_spikes(side, aggregation, axis) for side in (entries[:half], entries[half:]))
    if not upper:
        return node.part(0), node.part(1)
    places = list(map(constant, upper))
    low, high = mean_bounds(
        [lower.get(x) or constant(0.0) for x in upper], list(upper.values()), places, places
    )
    return apply("fill", node.part(0), low), apply("fill", node.part(1), high)


def _implied(entry: Entry, membership: float) -> Node:
    return (
        entry.height
        if membership == 1
        else apply(t_norm(entry.implication), entry.height, constant(membership))
    )


def _spikes(entries: Sequence[Entry], aggregation: str, axis: Axis) -> dict[float, Node]:
    """The aggregated height at each place where a set of zero width stands."""
    heights: dict[float, list[Node]] = {}
    for entry in entries:
        for x, membership in outline(entry.member, axis).spikes():
            heights.setdefault(x, []).append(_implied(entry, membership))
    return {x: fold(s_norm(aggregation), nodes) for x, nodes in heights.items()}


def _shared_implication(entries: Sequence[Entry], aggregation: str) -> str | None:
    implications = {entry.implication for entry in entries}
    return (
        implications.pop() if len(implications) == 1 and has_straight_result(entries, aggregation) else None
    )


def _centroid(entries: list[Entry], aggregation: str, axis: Axis) -> Node | None:
    """The centroid by a closed form that vectorises across rows, if there is one."""
    heights = [entry.height for entry in entries]
    match _shared_implication(entries, aggregation), aggregation:
        case "product", "sum":
            areas, moments = zip(*(outline(entry.member, axis).mass() for entry in entries), strict=True)
            return linear(heights, moments) / linear(heights, areas)
        case "product", "max" if all(entry.member.is_straight for entry in entries):
            members, set_indices = distinct_sets(entries)
            sheet = straight_sheet(members, axis)
            if segments.is_affordable(sheet, set_indices, per_pair=True):
                moment, parts = segments.envelope(sheet, set_indices, heights)
                return moment / fold("sum", parts)
        case "min", _:
            groups = [entries] if aggregation == "max" else [[entry] for entry in entries]
            keys = [tuple(entry.member for entry in group) for group in groups]
            tables = {key: find_cells(key, axis) for key in dict.fromkeys(keys)}
            masses: list[Node] = []
            for key, group in zip(keys, groups, strict=True):
                if (cells := tables[key]) is None:
                    return None
                masses += cells.masses([entry.height for entry in group])
            area, moment = total_mass(masses)
            return moment / area
    return None


def _bisector(entries: list[Entry], aggregation: str, axis: Axis) -> Node | None:
    """Areas of all segments across rows, and then each row's search within one segment."""
    members, set_indices = distinct_sets(entries)
    implication = _shared_implication(entries, aggregation)
    if implication is None or not all(member.is_straight for member in members):
        return None
    sheet = straight_sheet(members, axis)
    if not segments.is_affordable(sheet, set_indices, per_pair=aggregation == "max"):
        return None
    if (implication, aggregation) == ("min", "max"):
        sheet = segments.with_crossings(sheet)
    areas = segments.segment_areas(
        sheet, set_indices, [entry.height for entry in entries], implication, aggregation
    )
    return integrate(entries, aggregation, axis, Plan(sheet, "located_bisector", "all"), areas)


def _tops(entries: list[Entry], defuzzifier: str, axis: Axis) -> Node:
    outlines = [outline(entry.member, axis) for entry in entries]
    peaks = [float(one.y.max()) for one in outlines]
    numbers = [np.array([slack([entry.member for entry in entries]), *peaks])]
    indices = [
        Reading.__members__[f"READ_{defuzzifier.upper()}"],
        sum(len(one.turns) // 2 for one in outlines),
    ]
    turns: list[int] = []
    for entry, one in zip(entries, outlines, strict=True):
        starts = sum(map(len, numbers)), 2 + 4 * len(entries) + len(turns)
        indices += [OPCODES[t_norm(entry.implication)], *starts, len(one.turns) // 2]
        numbers.append(np.column_stack([one.x, one.y]).ravel())
        turns += one.turns.tolist()
    reaches = map(_implied, entries, peaks)
    return Node(
        "tops", [*(entry.height for entry in entries), *reaches], np.concatenate(numbers), indices + turns
    )
