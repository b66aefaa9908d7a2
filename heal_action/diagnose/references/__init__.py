"""Uses of the project's own modules, names and signatures that cannot work, found without running them."""
