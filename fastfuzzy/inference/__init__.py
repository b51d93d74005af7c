"""Terms, variables, rules and systems, and their lowering to the compiled engine."""
