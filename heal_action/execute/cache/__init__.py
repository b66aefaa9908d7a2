"""The result cache: a check that passed on the same files, tools and environment is not run again."""
