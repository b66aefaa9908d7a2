import pytest

from heal_action.state.folder import State


@pytest.fixture
def state(repo):
    state = State(repo.root / ".git" / "heal")
    with state.lock(1):
        return state
