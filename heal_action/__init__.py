"""heal turns a red Python commit green, shows why the repair is right, and otherwise changes nothing."""

__version__ = "0.1.0"
