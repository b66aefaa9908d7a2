"""Everything that starts a process: the interpreter, bounded subprocesses, test runs, and the budget."""
