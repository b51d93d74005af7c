"""Print a model's outputs for each row of a table, as CSV."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator

import numpy as np

import fastfuzzy as ff
from fastfuzzy.cli import common
from fastfuzzy.errors import FuzzyError, whole
from fastfuzzy.inference.graph import Floats


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help=common.MODEL_HELP)
    add("table", metavar="TABLE", nargs="?", help=common.TABLE_HELP)
    add("-o", "--output", metavar="FILE", default="-", help="write here, and not to standard output")
    add(
        "-k",
        "--keep",
        metavar="COLUMN",
        action="append",
        default=[],
        help="copy this column; may be repeated",
    )
    add(
        "--sampled", action="store_true", help="sample the outputs as the model's own tool does (exact=False)"
    )
    add("--interval", action="store_true", help="add both ends of each type-2 output's interval")
    add("--threads", metavar="N", type=int, help="the engine's threads (default: one a processor)")
    add("-q", "--quiet", action="store_true", help="do not remark on rows out of range or with no answer")
    common.add_model_options(parser)
    common.add_table_options(parser)


def run(arguments: Namespace) -> int:
    from fastfuzzy.tables import TableWriter, read_numbers

    if arguments.table is None and sys.stdin.isatty():
        raise FuzzyError("eval needs a TABLE, or one piped to standard input")
    table, threads = arguments.table or "-", arguments.threads
    if threads is not None:
        whole("--threads", threads, 1)
    system = common.model(arguments, exact=not arguments.sampled)
    if arguments.interval and not system.is_type2:
        raise FuzzyError("--interval needs a type-2 model")
    inputs, outputs = ([variable.name for variable in side] for side in (system.inputs, system.outputs))
    ends = [f"{name}:{end}" for name in outputs for end in ("low", "high") if arguments.interval]
    remarks, previous = _Remarks(system), None
    with (
        read_numbers(table, inputs, common.dialect(arguments), arguments.keep) as batches,
        common.csv_output(arguments.output, table, arguments.model) as file,
    ):
        writer = TableWriter(file, arguments.keep + outputs + ends)
        for numbers, kept in batches:
            results = system.evaluate(numbers, threads, previous=previous).reshape(-1, len(outputs))
            previous = results[-1]
            bounds = system.interval(numbers, threads).reshape(len(results), -1).T if ends else ()
            writer.write(kept, [*results.T, *bounds])
            remarks.count(numbers, results)
        writer.write_header()
        file.flush()
    for remark in () if arguments.quiet else remarks:
        common.tell(remark)
    return 0


class _Remarks:
    """Counts of the rows whose outputs a user would want explained."""

    def __init__(self, system: ff.System) -> None:
        self.system = system
        self.n_rows = 0
        self.counts: Counter[str] = Counter()

    def count(self, numbers: dict[str, Floats], results: Floats) -> None:
        self.n_rows += len(results)
        for variable in self.system.inputs:
            values, (low, high) = numbers[variable.name], variable.range
            outside = np.count_nonzero((values < low) | (values > high))
            self.counts[f"{variable.name} is outside its range, {low:g} to {high:g},"] += int(outside)
        unanswered = np.isnan(results)
        if unanswered.any():
            is_complete = ~np.any([np.isnan(values) for values in numbers.values()], axis=0)
            self.counts["an input is missing"] += int(np.count_nonzero(~is_complete))
            for output, count in zip(self.system.outputs, unanswered[is_complete].sum(axis=0), strict=True):
                self.counts[f"no rule gives {output.name} a value"] += int(count)

    def __iter__(self) -> Iterator[str]:
        return (
            f"note: {what} in {count:,} of {self.n_rows:,} rows" for what, count in (+self.counts).items()
        )
