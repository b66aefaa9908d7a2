"""Sources of findings: static checks, and what failing commands show."""
