"""Every output. Each renders the one report."""
