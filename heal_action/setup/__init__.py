"""`heal init` and `heal check`: the configuration, the hook and the workflows."""
