"""Time ``fastfuzzy eval`` beside DuckDB just reading and writing: ``python -m benchmarks.command_line``."""

import os
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

EXAMPLES = Path(__file__).parents[1] / "examples"
REPEATS = 3


def duckdb_command(statement):
    return ["-c", f"import duckdb; duckdb.sql('SET enable_progress_bar = false'); duckdb.sql({statement!r})"]


def measure(arguments):
    """A Python process's wall and CPU time in seconds, and its peak memory in MB on Linux."""
    start = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *arguments], os.environ), 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def compare(n_rows, folder):
    table, output = f"{folder}/table.csv", f"{folder}/output.csv"
    marks = "(hash(range, 1) % 100000) / 1e4 AS service, (hash(range, 2) % 100000) / 1e4 AS food"
    measure(duckdb_command(f"COPY (SELECT {marks} FROM range({n_rows})) TO '{table}'"))
    commands = {
        "DuckDB copies the table": duckdb_command(f"COPY (FROM '{table}') TO '{output}'"),
        "DuckDB writes one quotient": duckdb_command(
            f"COPY (SELECT service / food FROM '{table}') TO '{output}'"
        ),
        "fastfuzzy eval": ["-m", "fastfuzzy", "eval", str(EXAMPLES / "tipper.fll"), table, "-o", output],
    }
    for name, arguments in commands.items():
        wall, cpu, memory = min(measure(arguments) for _ in range(REPEATS))
        print(f"{n_rows:>10,} rows  {name:<27}{wall:6.2f} s  {cpu:6.2f} s CPU  {memory:5.0f} MB", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for n_rows in map(int, sys.argv[1:] or [10, 10_000_000]):
            compare(n_rows, folder)
