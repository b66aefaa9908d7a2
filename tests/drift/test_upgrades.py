"""Upgrades: how heal learns of one, what it does without an index, and `heal upgrade`."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from heal_action.project import locks
from heal_action.project.source import Source

RUN = ("--run", "python app.py")
APP = "import oven\n\nprint(oven.temp)\n"
PROJECT = '[project]\nname = "shop"\nversion = "1"\nrequires-python = ">=3.11"\ndependencies = ["{}"]\n'


@pytest.fixture
def oven(packages):
    """`temp` is another name for `heat` until 2.0, and 3.0 has neither."""
    for version, code in (("1.0", "heat = temp = 1.5"), ("2.0", "heat = 1.5"), ("3.0", "")):
        packages.publish("oven", version, code)
    return packages


def upgraded(repo, oven, version="2.0", code=APP):
    repo.commit({"app.py": code, "requirements.txt": "oven==1.0\n"})
    repo.write({"requirements.txt": f"oven=={version}\n"})
    oven.uv("pip", "install", f"oven=={version}")


def test_real_releases_of_pandas(repo, real_packages):
    real_packages.uv("pip", "install", "numpy==2.1.3", "pandas==3.0.0")
    code = """
        import pandas as pd

        table = pd.DataFrame({"day": ["2024-03-01"]}).applymap(str)

        def untested(other):
            return pd.to_datetime(other.backfill(limit=1)["day"], infer_datetime_format=True)
        """
    repo.commit({"app.py": code, "requirements.txt": "pandas==2.2.3\n"})
    repo.write({"requirements.txt": "pandas==3.0.0\n"})

    outcome = repo.heal(*RUN)

    assert outcome.status == 0, outcome.output
    assert "It fails with pandas 3.0.0 and works with 2.2.3." in outcome.output
    assert ".map(str)" in repo.read("app.py")
    assert 'pd.to_datetime(other.bfill(limit=1)["day"])' in repo.read("app.py")


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("uv.lock", '[[package]]\nname = "My_Oven"\nversion = "1.0"\n'),
        ("pylock.toml", '\ufeff[[packages]]\r\nname = "my-oven"\r\nversion = "1.0"\r\n'),
        ("Pipfile.lock", '{"default": {"my-oven": {"version": "==1.0"}, "shop": {"path": "."}}}'),
        ("constraints.txt", "# Pins\nmy.oven == 1.0 ; python_version > '3'\n"),
    ],
)
def test_versions_are_read_from_each_kind_of_lock(path, text):
    assert locks.versions(Source(path, text.encode())) == {"my-oven": {"1.0"}}
    assert locks.versions(Source(path, b"<<<<<<< [")) == {}


def test_release_dates_name_a_release_that_came_after_the_last_commit(repo, oven, monkeypatch):
    class Index(BaseHTTPRequestHandler):
        def do_GET(self):
            years = {"1.0": 2020, "2.0": 2022}
            wheels = {f"oven-{version}-py3-none-any.whl": year for version, year in years.items()}
            files = [
                {"filename": name, "url": f"/{name}", "hashes": {}, "upload-time": f"{year}-01-01T00:00:00Z"}
                for name, year in wheels.items()
            ]
            is_wheel = self.path.endswith(".whl")
            body = (oven.folder / self.path[1:]).read_bytes() if is_wheel else json.dumps({"files": files}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/vnd.pypi.simple.v1+json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body if self.command == "GET" else b"")

        do_HEAD = do_GET

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("GIT_COMMITTER_DATE", "2021-06-01T00:00:00Z")
    repo.commit({"app.py": APP, "requirements.txt": "oven\n"})
    oven.uv("pip", "install", "oven==2.0")
    with HTTPServer(("127.0.0.1", 0), Index) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("PIP_NO_INDEX", "UV_CONFIG_FILE", "PIP_INDEX_URL"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}/simple")
        outcome = repo.heal("--all", *RUN)
        server.shutdown()

    assert "It fails with oven 2.0 and works with 1.0." in outcome.output
    assert (repo.read("app.py"), repo.read("requirements.txt")) == (APP.replace("temp", "heat"), "oven\n")


def test_a_replacement_that_the_allowed_older_release_lacks_raises_the_lower_bound(repo, packages):
    warning = "import warnings\ndef size():\n    warnings.warn('size is renamed to extent.')\n    return len('a')+0\n"
    packages.publish("oven", "1.0", warning.replace("return len('a')+0", "result = 1\n    return result"))
    packages.publish("oven", "2.0", "def extent():\n    return 1\n")
    repo.commit({"app.py": "import oven\n\noven.size()\n", "requirements.txt": "oven>=1,<2\n"})
    repo.write({"requirements.txt": "oven>=1,<3\n"})
    packages.uv("pip", "install", "oven")

    assert repo.heal(*RUN).status == 0
    assert (repo.read("app.py"), repo.read("requirements.txt")) == ("import oven\n\noven.extent()\n", "oven>=2.0,<3\n")


def test_with_no_index_heal_says_so_and_names_the_suspect(repo, oven):
    upgraded(repo, oven, "3.0")
    (oven.folder / "oven-1.0-py3-none-any.whl").unlink()

    outcome = repo.heal(*RUN)

    assert outcome.status == 1
    assert "oven 1.0 -> 3.0" in outcome.output
    assert "The earlier release was not tried." in outcome.output


def test_the_hook_downloads_nothing_and_calls_an_untested_use_not_checked(repo, oven):
    upgraded(repo, oven, code="import oven\n\nlater = lambda: oven.temp\n")
    repo.git("add", "-A")

    outcome = repo.heal("--hook", "commit", "--verbose", *RUN)

    assert (outcome.status, outcome.report["verdict"]) == (0, "not checked")
    assert "app.py:3: oven 2.0 does not have `oven.temp`" in outcome.output
    assert "Downloading" not in outcome.output


def test_a_raised_pin_that_is_not_installed_is_not_checked(repo, oven):
    upgraded(repo, oven)
    oven.uv("pip", "install", "oven==1.0")

    outcome = repo.heal(*RUN)

    assert (outcome.status, outcome.report["verdict"]) == (0, "not checked")
    assert "asks for oven==2.0, but 1.0 is installed" in outcome.output


def test_upgrade_refreshes_the_lock_and_leaves_the_environment(repo, oven):
    settings = f"[tool.uv]\nno-index = true\nfind-links = ['{oven.folder}']\n"
    repo.write({"app.py": APP, "pyproject.toml": PROJECT.format("oven==1.0") + settings})
    oven.uv("sync")
    repo.commit()

    outcome = repo.heal("upgrade", "oven==2.0", *RUN)

    assert outcome.status == 0, outcome.output
    assert "Downloading oven==2.0" in outcome.output
    assert repo.read("pyproject.toml").startswith(PROJECT.format("oven==2.0"))
    assert 'name = "oven"\nversion = "2.0"' in repo.read("uv.lock"), outcome.output
    assert (repo.read("app.py"), oven.installed) == (APP.replace("temp", "heat"), ["oven-1.0"])


@pytest.mark.parametrize(
    ("package", "status", "text"),
    [
        ("oven", 1, "It fails with oven 3.0 and works with 1.0."),
        ("oven==9", 2, "could not be downloaded"),
        ("ovn", 2, "ovn is not installed"),
        ("oven=2", 2, "is not a package"),
    ],
)
def test_an_upgrade_that_fails_changes_nothing(repo, oven, package, status, text):
    repo.commit({"app.py": APP, "requirements.txt": "oven==1.0\n"})
    oven.uv("pip", "install", "oven==1.0")

    outcome = repo.heal("upgrade", package, *RUN)

    assert (outcome.status, repo.git("status", "--porcelain")) == (status, "")
    assert text in outcome.output


def test_an_upgraded_checker_reads_every_file_and_is_named(repo, real_packages):
    """ruff 0.5.0 was the first to have RUF024 outside its preview."""
    real_packages.uv("pip", "install", "ruff==0.5.0")
    files = {"app.py": "shelves = dict.fromkeys('ab', [])\n", "ruff.toml": "lint.select = ['RUF']\n"}
    repo.commit({**files, "Makefile": "lint:\n\truff check --fix .\n", "requirements.txt": "ruff==0.4.10\n"})
    repo.write({"requirements.txt": "ruff==0.5.0\n"})

    outcome = repo.heal()

    assert (outcome.status, outcome.remaining[0]["path"]) == (1, "app.py"), outcome.output
    assert "It fails with ruff 0.5.0 and works with 0.4.10." in outcome.output


def test_a_test_that_depends_on_the_order_is_not_blamed_on_an_upgrade(repo, oven):
    oven.borrow("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
    repo.write({"test_a.py": "used = []\ndef test_one():\n    used.append(1)\ndef test_two():\n    assert not used\n"})
    upgraded(repo, oven, code="")

    outcome = repo.heal()

    assert [error["error_type"] for error in outcome.remaining] == ["order_dependent"]
    assert "works with" not in outcome.output
