"""What heal stores: the journal, backups, history and caches."""
