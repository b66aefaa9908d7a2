import ast

import pytest

from heal_action.analysis.imports import Import
from heal_action.edits.imports import add_imports, remove_import
from heal_action.project.source import Source

OS, JOIN = Import("os"), Import("os.path", "join")


@pytest.mark.parametrize(
    ("before", "wanted", "after"),
    [
        ("x = 1\n", OS, "import os\n\nx = 1\n"),
        ("@wrap\ndef f(): ...\n", OS, "import os\n\n\n@wrap\ndef f(): ...\n"),
        ('"""Doc."""\n\n\ndef f(): ...\n', OS, '"""Doc."""\n\nimport os\n\n\ndef f(): ...\n'),
        ("#!/bin/python\nx = 1\n", OS, "#!/bin/python\n\nimport os\n\nx = 1\n"),
        ("# Counts.\nx = 1\n", OS, "import os\n\n# Counts.\nx = 1\n"),
        ("import abc\r\nimport sys\r\n", OS, "import abc\r\nimport os\r\nimport sys\r\n"),
        ("import abc", OS, "import abc\nimport os\n"),
        ("import sys\nimport abc\n", OS, "import sys\nimport abc\nimport os\n"),
        ("# Why.\nimport sys\n", OS, "import os\n# Why.\nimport sys\n"),
        ("from __future__ import annotations\n", OS, "from __future__ import annotations\n\nimport os\n"),
        ("import yaml\n", OS, "import os\n\nimport yaml\n"),
        ("import sys\n\nfrom shop import a\n", Import("yaml"), "import sys\n\nimport yaml\n\nfrom shop import a\n"),
        ("import sys\nfrom re import sub\n", JOIN, "import sys\nfrom os.path import join\nfrom re import sub\n"),
        ("from os.path import exists, split\n", JOIN, "from os.path import exists, join, split\n"),
        ("from os.path import (\n    exists\n)\n", JOIN, "from os.path import (\n    exists,\n    join\n)\n"),
        ("from os.path import (\n    split,\n)\n", JOIN, "from os.path import (\n    join,\n    split,\n)\n"),
        ("from os.path import *\n", JOIN, "from os.path import *\nfrom os.path import join\n"),
        ("from .b import x\n", Import("..", "a"), "from .. import a\nfrom .b import x\n"),
        ("import os\n", OS, "import os\n"),
        (
            "import sys\nsys.path.append('..')\nimport shop.a\n",
            Import("shop.b"),
            "import sys\nsys.path.append('..')\nimport shop.a\nimport shop.b\n",
        ),
        (
            "def f():\n    from os.path import (\n        split,\n    )\n",
            JOIN,
            "from os.path import join\n\n\ndef f():\n    from os.path import (\n        split,\n    )\n",
        ),
    ],
)
def test_an_import_goes_where_the_author_would_put_it(before, wanted, after):
    source = Source("shop/cart.py", before.encode())
    assert source.edited(add_imports(source, [Import(*wanted)])).text == after


def test_an_import_goes_above_its_use():
    source = Source("a.py", b"os.chdir('..')\nimport abc\n")
    assert (
        source.edited(add_imports(source, [Import("os")], used_at=1)).text
        == "import os\n\nos.chdir('..')\nimport abc\n"
    )


def test_several_imports_are_sorted_among_themselves():
    source = Source("a.py", b"x = 1\n")
    edits = add_imports(source, [Import("sys"), JOIN, OS, Import("os.path", "exists")], used_at=1)
    assert source.edited(edits).text == "import os\nimport sys\nfrom os.path import exists, join\n\nx = 1\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("from m import gone, b\n", "from m import b\n"),
        ("from m import a, gone\n", "from m import a\n"),
        ("from m import a, gone, gone as c\n", "from m import a\n"),
        ("from m import (\n    a,\n    gone,  # why\n)\n", "from m import (\n    a,\n)\n"),
        ("import gone\n\nx = 1\n", "x = 1\n"),
        ("import a\n\nimport gone\n\nx = 1\n", "import a\n\nx = 1\n"),
        ("import gone; x = 1\n", "x = 1\n"),
        ("x = 1; import gone\n", "x = 1\n"),
        ("if x:\n    import gone\n", "if x:\n    pass\n"),
    ],
)
def test_a_name_leaves_its_import(before, after):
    source = Source("a.py", before.encode())
    statement = next(node for node in ast.walk(source.tree) if "gone" in [a.name for a in getattr(node, "names", ())])
    aliases = [alias for alias in statement.names if alias.name == "gone"]
    assert source.edited(remove_import(source, statement, *aliases)).text == after
