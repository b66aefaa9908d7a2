from heal_action.analysis import english
from heal_action.analysis.english import English

WORDS = {"total": True, "the": True, "width": True, "totl": False, "widht": False, "retrun": False}


def with_index(folder):
    words = English(folder)
    assert not any(f"qx{letter}" in words for letter in "abcdefghijkl")
    return words


def test_a_scan_and_the_index_agree(tmp_path):
    assert {word: word in English(tmp_path) for word in WORDS} == WORDS
    assert not list(tmp_path.iterdir())
    indexed = with_index(tmp_path)
    assert {word: word in indexed for word in WORDS} == WORDS


def test_a_later_run_reads_the_index(tmp_path, monkeypatch):
    with_index(tmp_path)
    monkeypatch.setattr(english, "prose", lambda: b"")
    later = with_index(tmp_path)
    assert {word: word in later for word in WORDS} == WORDS


def test_it_works_without_a_place_for_the_index(tmp_path):
    assert "total" in with_index(tmp_path / "missing")
