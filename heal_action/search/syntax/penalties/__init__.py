"""Extra costs for code that compiles but is unlikely to be meant. They separate candidates with like fixes."""
