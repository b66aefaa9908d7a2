"""Moved to `project.dependencies`."""

from heal_action.project.dependencies import Declarations as Declarations
