"""What heal reads from a project's configuration files."""

import pytest

from heal_action.core.settings import Scope
from heal_action.project import config_files
from heal_action.project.project import Project
from heal_action.project.requires_python import oldest_in_classifiers, oldest_python


def project_with(repo, files):
    repo.commit(files)
    return Project(repo.root, Scope())


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (config_files.parse_toml, '[on]\r\npython = "3.10%é"\r\n'),
        (config_files.parse_ini, "[on]\r\npython = 3.10%é\r\n"),
        (config_files.parse_yaml, "on:\r\n  python: 3.10%é\r\n"),
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, parse, text, encoding):
    def read(file):
        return parse(config_files.read_text(file), file.name)

    file = tmp_path / "settings"
    assert config_files.read_toml(file) == {}
    file.write_bytes(text.encode(encoding))
    assert read(file) == {"on": {"python": "3.10%é"}}
    file.write_bytes("[on".encode(encoding))
    with pytest.raises(config_files.MalformedError, match=r"^settings is not valid .* Correct it"):
        read(file)


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"pyproject.toml": '[project]\nrequires-python = "< 4, >= 3.10"\n'}, (3, 10)),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~2.7 || ^3.6"\n'}, (2, 7)),
        ({"setup.cfg": "[options]\npython_requires = >=3.8, !=3.0.*\n"}, (3, 8)),
        ({"setup.py": "setup(python_requires='~=3.9', install_requires=['a>=1.0'])\n"}, (3, 9)),
        ({"pyproject.toml": '[project]\nrequires-python = "<3.12"\n'}, None),
    ],
)
def test_the_oldest_python(repo, files, expected):
    assert oldest_python(project_with(repo, files)) == expected


def test_classifiers_are_read_apart(repo):
    project = project_with(repo, {"setup.py": "setup(classifiers=['Programming Language :: Python :: 3.9'])\n"})
    assert (oldest_python(project), oldest_in_classifiers(project)) == (None, (3, 9))
