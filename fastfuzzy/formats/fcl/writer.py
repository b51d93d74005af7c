"""Writes standard .fcl, with jFuzzyLogic's extensions for curves and formulas."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from fastfuzzy.errors import FuzzyError
from fastfuzzy.formats import rewriting
from fastfuzzy.formats.fcl import PARTNERS, SHAPES
from fastfuzzy.formats.formulas import decimal, formula_text, short_enough
from fastfuzzy.formats.notes import Naming, disguise
from fastfuzzy.formats.rewriting import connectives, rules_of
from fastfuzzy.formats.shapes import simplest, slanted
from fastfuzzy.formats.vocabulary import DEFUZZIFIERS, S_NORMS, T_NORMS
from fastfuzzy.inference.curves import Cosine, SigmoidDifference, TwoSidedGaussian
from fastfuzzy.inference.model import Model, is_weighted
from fastfuzzy.inference.polylines import Points, Polyline, Singleton
from fastfuzzy.inference.rules import Condition, Is, Join, Rule, RuleBlock
from fastfuzzy.inference.shapes import Shape
from fastfuzzy.inference.system import System
from fastfuzzy.inference.terms import Constant, Formula, Linear, Term
from fastfuzzy.inference.variables import Variable

_KINDS = {signature.kind: name for name, signature in SHAPES.items()}
_OPERATIONS = {name: name.upper() for name in (*"+-*/%^", "abs", "cos", "exp", "ln", "sin", "tan")}
_OPERATIONS |= {"fabs": "ABS", "log": "LN", "log10": "LOG"}
_ACCUMULATIONS = {"max": "MAX", "sum": "SUM", "bounded": "BSUM", "probor": "PROBOR"}
_RESERVED = re.compile(
    r"""(END_)?(FUNCTION_BLOCK|(DE)?FUZZIFY|RULEBLOCK|VAR(_INPUT|_OUTPUT)?|OPTIONS?)|TERM|RULE|METHOD|DEFAULT
    |RANGE|REAL|IF|IS|THEN|ELSE|WITH|AND|OR|NOT|NC|ACT|ACCUM?|(D|NIP)?M(IN|AX)|PROD|PROBOR|BDIF|[ABN]?SUM
    |EINSTEIN|HAMACHER|COG[SF]?|COA|[LMR]M|FUNCTION|SINGLETONS|COSINE|D?SIGM|GAUSS2?|GBELL|TRAPE|TRIAN
    |ABS|COS|EXP|LN|LOG|SIN|TAN|PI""",
    re.IGNORECASE | re.VERBOSE,
)


def _is_name(name: str) -> bool:
    return bool(re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name)) and not _RESERVED.fullmatch(name)


_NAMING = Naming("//", _is_name, _is_name, noted_options=("clamp",))


def write(system: System) -> Iterator[str]:
    if system.is_type2:
        raise FuzzyError("type-2 sets")
    model = rewriting.model_of(system)
    rewriting.require_one_stage(model)
    model = rewriting.without_set_hedges(rewriting.with_values(rewriting.without_else(model)))
    model = rewriting.without_any(rewriting.with_strength_hedges(model, lambda *_: False))
    for output in model.outputs:
        _check_output(output, model)
    clamped = [_clamped(variable, model) for variable in model.inputs if variable.clamp]
    model, comments = disguise(rewriting.with_variables(model, clamped), _NAMING)
    yield from comments
    yield from [f"FUNCTION_BLOCK {model.name}", "", "VAR_INPUT"]
    yield from (f"    {one.name} : REAL; (* RANGE{_range(one)} *)" for one in model.inputs)
    yield from [
        "END_VAR",
        "",
        "VAR_OUTPUT",
        *(f"    {one.name} : REAL;" for one in model.outputs),
        "END_VAR",
        "",
    ]
    inputs = [variable.name for variable in model.inputs]
    for variable in model.inputs:
        yield from [f"FUZZIFY {variable.name}", *_terms(variable, None), "END_FUZZIFY", ""]
    for output in model.outputs:
        yield f"DEFUZZIFY {output.name}"
        yield from _terms(output, inputs if is_weighted(output) else None)
        yield f"    METHOD : {DEFUZZIFIERS.write('defuzzifier', output.defuzzifier, 'fcl')};"
        if output.hold or not math.isnan(output.default):
            yield f"    DEFAULT := {'NC' if output.hold else output.default};"
        yield from [f"    RANGE := {_range(output)};", "END_DEFUZZIFY", ""]
    names: set[str] = set()
    for block in model.blocks:
        for accumulation, rules in _by_accumulation(block, model).items():
            name = rewriting.unique(block.name if _is_name(block.name) else "rules", names)
            names.add(name)
            yield from [f"RULEBLOCK {name}", *_block(block, accumulation, rules), "END_RULEBLOCK", ""]
    yield "END_FUNCTION_BLOCK"


def _range(variable: Variable) -> str:
    return f"({variable.range[0]} .. {variable.range[1]})"


def _check_output(output: Variable, model: Model) -> None:
    DEFUZZIFIERS.write("defuzzifier", output.defuzzifier, "fcl")
    if output.aggregation not in _ACCUMULATIONS:
        raise FuzzyError(f"the aggregation {output.aggregation!r}")
    if output.hold and not math.isnan(output.default):
        raise FuzzyError(f"that {output.name!r} both holds its value and has a default")
    if output.clamp and not rewriting.stays_in_range(output):
        raise FuzzyError(f"that {output.name!r} is clamped to its range")
    concluded = {part.term for _, part in model.votes[output.name]}
    has_equal_terms = len({output.terms[name] for name in concluded}) < len(concluded)
    if has_equal_terms and is_weighted(output) and output.aggregation != "sum":
        raise FuzzyError(f"that equal terms of {output.name!r} are aggregated apart")


def _clamped(variable: Variable, model: Model) -> Variable:
    """Point lists stay flat beyond their ends, so those that end with the range need no clamp."""
    column = model.inputs.index(variable)
    for term in (term for output in model.outputs for term in output.terms.values()):
        in_formula = isinstance(term, Formula) and variable.name in term.parsed.names
        if in_formula or (isinstance(term, Linear) and term.slopes[column]):
            raise FuzzyError(f"that {variable.name!r} is clamped to its range")
    terms = {}
    low, high = variable.range
    for name, term in variable.terms.items():
        if not isinstance(term, Polyline):
            raise FuzzyError(f"that {variable.name!r} is clamped to its range, as {name!r} is a curve")
        xs, ys = zip(*slanted(term), strict=True)
        inside = [low, *(x for x in xs if low < x < high), high]
        terms[name] = Points(list(zip(inside, np.interp(inside, xs, ys), strict=True)), height=term.height)
    return replace(variable, terms=terms)


def _terms(variable: Variable, inputs: Sequence[str] | None) -> Iterator[str]:
    """`inputs` are given where the terms stand for values."""
    for name, term in variable.terms.items():
        try:
            yield f"    TERM {name} := {_set(cast(Shape, term)) if inputs is None else _value(term, inputs)};"
        except FuzzyError as error:
            raise FuzzyError(f"{error}, in term {name!r} of {variable.name!r}") from None


def _value(term: Term, inputs: Sequence[str]) -> str:
    if isinstance(term, Constant):
        return str(term.value)
    if isinstance(term, Linear):
        products = [
            f"{decimal(slope)} * {name}" for slope, name in zip(term.slopes, inputs, strict=True) if slope
        ]
        return "FUNCTION " + short_enough(" + ".join([*products, decimal(term.intercept)]))
    formula = cast(Formula, term)
    text = formula_text(formula, _OPERATIONS)
    return "FUNCTION " + short_enough(
        text if formula.height == 1 else f"{decimal(formula.height)} * ({text})"
    )


def _set(shape: Shape) -> str:
    if isinstance(shape, Singleton) and shape.height == 1:
        return str(shape.value)
    shape = simplest(shape)
    if isinstance(shape, Polyline):
        # Only at a vertical edge is a triangle or a trapezoid plainer than the standard's points.
        has_vertical_edge = len(shape.corners()) < len(shape.vertices())
        if not (has_vertical_edge and shape.height == 1 and type(shape) in _KINDS):
            return " ".join(f"({x}, {y * shape.height})" for x, y in slanted(shape))
    if shape.height != 1:
        raise FuzzyError(f"a {type(shape).__name__} of height {shape.height:g}")
    match shape:
        case Cosine(center, width):
            return f"COSINE {width / 2} {center}"
        case SigmoidDifference(left, slope, right, right_slope):
            if slope != right_slope:
                raise FuzzyError("a SigmoidDifference of unequal slopes")
            if slope * (right - left) < 0:
                shape = SigmoidDifference(right, slope, left, slope)
        case TwoSidedGaussian() if shape.left_mean > shape.right_mean:
            raise FuzzyError("a TwoSidedGaussian whose left mean is above its right one")
    if (kind := _KINDS.get(type(shape))) is None:
        raise FuzzyError(f"the shape {type(shape).__name__}")
    return " ".join([kind, *map(str, SHAPES[kind].values(shape))])


def _by_accumulation(block: RuleBlock, model: Model) -> dict[str, list[Rule]]:
    """ACCU belongs to a rule block, so outputs that aggregate differently need blocks of their own."""
    groups = defaultdict[str, list[Rule]](list)
    for rule in rules_of(block):
        methods = [str(model.variables[part.variable].aggregation) for part in rule.conclusions]
        for method in dict.fromkeys(methods):
            parts = [part for part, own in zip(rule.conclusions, methods, strict=True) if own == method]
            # The standard gives a weight to one conclusion, and jFuzzyLogic to all.
            for together in [parts] if rule.weight == 1 else [[part] for part in parts]:
                groups[method].append(rule._replace(conclusions=tuple(together)))
    return groups


def _block(block: RuleBlock, accumulation: str, rules: Sequence[Rule]) -> Iterator[str]:
    used = set[str]().union(*(connectives(rule.condition) for rule in rules))
    if used == {"and", "or"} and PARTNERS[str(block.conjunction)] != block.disjunction:
        raise FuzzyError(
            f"the conjunction {block.conjunction!r} beside the disjunction {block.disjunction!r}"
        )
    if used == {"or"} and PARTNERS[str(block.conjunction)] != block.disjunction:
        if block.disjunction == "sum":
            raise FuzzyError("the disjunction 'sum'")
        yield f"    OR : {S_NORMS.write('disjunction', block.disjunction, 'fcl')};"
    else:
        yield f"    AND : {T_NORMS.write('conjunction', block.conjunction if used else 'min', 'fcl')};"
    if block.implication not in ("min", "product"):
        raise FuzzyError(f"the implication {block.implication!r}")
    yield f"    ACT : {T_NORMS.write('implication', block.implication, 'fcl')};"
    yield f"    ACCU : {_ACCUMULATIONS[accumulation]};"
    for position, (condition, conclusions, weight) in enumerate(rules, 1):
        then = ", ".join(f"{part.variable} IS {part.term}" for part in conclusions)
        ending = "" if weight == 1 else f" WITH {weight}"
        yield f"    RULE {position} : IF {_condition(cast(Condition, condition))} THEN {then}{ending};"


def _condition(condition: Condition) -> str:
    """Brackets are always written, since tools disagree about the order of AND and OR."""
    if isinstance(condition, Join):
        parts = (
            f"({_condition(part)})" if isinstance(part, Join) else _condition(part)
            for part in condition.parts
        )
        return f" {condition.connective.upper()} ".join(parts)
    for hedge in condition.hedges:
        if hedge != "not":
            raise FuzzyError(f"the hedge {hedge!r}, in the condition: {condition!s:.300}")
    negation = "NOT " * (len(condition.hedges) % 2)
    if isinstance(condition, Is):
        return f"{condition.variable} IS {negation}{condition.term}"
    return f"{negation}({_condition(condition.part)})"
