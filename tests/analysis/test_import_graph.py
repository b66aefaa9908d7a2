import pytest

from heal_action.analysis.codebase import codebase_of
from heal_action.analysis.import_cycles import first_cycle
from heal_action.analysis.import_graph import ANYTHING, ImportGraph, scan

FILES = {
    "src/shop/__init__.py": "",
    "src/shop/tax.py": "",
    "src/shop/cart.py": "from . import tax\n",
    "src/shop/stock.py": "",
    "tests/conftest.py": "",
    "tests/test_cart.py": "from shop.cart import total\n",
    "tests/test_stock.py": "import shop.stock\n",
}


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("import a.b as c, d", {"a", "a.b", "d"}),
        ("from a import (\n    b,  # c\n)", {"a", "a.b"}),
        ("from . import b", {"pkg", "pkg.b"}),
        ("def broken(:\n    import a", {"a"}),
        ("patch('a.b')", {"a", "a.b"}),
        ("import_module(name)", {ANYTHING}),
    ],
)
def test_scanning_finds_what_a_file_may_import(text, named):
    assert scan("pkg/module.py", text) == named


@pytest.mark.parametrize(
    ("changed", "others"),
    [
        ("src/shop/tax.py", {"src/shop/cart.py", "tests/test_cart.py"}),
        ("tests/test_cart.py", set()),
        ("tests/conftest.py", {"tests/test_cart.py", "tests/test_stock.py"}),
        ("src/shop/__init__.py", FILES.keys() - {"tests/conftest.py"}),
    ],
)
def test_a_change_reaches_the_files_that_import_it(project_with, tmp_path, changed, others):
    graph = ImportGraph(project_with(FILES), tmp_path / "cache")

    assert graph.reaching([changed]) == {changed, *others}


def test_the_cache_follows_an_edit_and_survives_damage(project_with, repo, tmp_path):
    project, cache = project_with(FILES), tmp_path / "cache"
    assert "tests/test_stock.py" not in ImportGraph(project, cache).reaching(["src/shop/tax.py"])

    repo.write({"src/shop/stock.py": "from .tax import gross\n"})
    assert "tests/test_stock.py" in ImportGraph(project, cache).reaching(["src/shop/tax.py"])

    cache.write_bytes(b"damaged")
    assert "tests/test_stock.py" in ImportGraph(project, cache).reaching(["src/shop/tax.py"])


@pytest.mark.parametrize(
    ("other", "fails"),
    [
        ("from a import x\ny = 1\n", True),
        ("import a\ny = a.x\n", True),
        ("import a\ny = lambda: a.x\n", False),
        ("if TYPE_CHECKING:\n    from a import x\ny = 1\n", False),
    ],
)
def test_only_a_cycle_that_stops_the_import_counts(project_with, other, fails):
    project = project_with({"a.py": "from b import y\nx = 1\n", "b.py": other})
    cycle = first_cycle(codebase_of(project).now, "a")

    assert [step.source.path for step in cycle] == (["a.py", "b.py"] if fails else [])
