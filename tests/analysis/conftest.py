import pytest

from heal_action.core.settings import Scope
from heal_action.project.project import Project


@pytest.fixture
def project_with(repo):
    """Commits `base`, writes `change` over it, and opens the project."""

    def build(base, change=None):
        repo.commit(base)
        repo.write(change or {})
        repo.git("add", "-A")
        return Project(repo.root, Scope())

    return build
