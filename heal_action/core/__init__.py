"""Records, settings, policy, errors and redaction: frozen data, no I/O."""
