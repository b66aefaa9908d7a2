import pytest

from heal_action.workspace.state import State


@pytest.fixture
def state(repo):
    state = State(repo.root / ".git" / "heal")
    with state.turn(1):
        return state
