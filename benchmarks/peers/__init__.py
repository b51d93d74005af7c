"""Timings beside other libraries: ``python -m benchmarks.peers [AREA] [FILTER]``.

An area is a module here with a dict ``CASES``, from a short name to a function that yields `Figure`s. A case
imports its peer itself, so that ASV can load this package without any peer installed.
"""
