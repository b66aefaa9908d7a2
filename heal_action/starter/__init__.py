"""What `heal init` writes: a configuration, the hook and the workflows."""
