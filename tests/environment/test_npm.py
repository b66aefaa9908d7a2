import io
import json
import shutil
import tarfile

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")


@pytest.fixture
def web(repo, monkeypatch):
    """A package in a subfolder, with one dependency in a local archive, whose install script leaves a mark."""
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_update_notifier", "false")
    manifest = {
        "name": "web",
        "dependencies": {"pad": "file:pad.tgz"},
        "scripts": {"postinstall": "touch ../.git/mark"},
    }
    repo.write(
        {"web/package.json": json.dumps(manifest), "web/job.js": "require('pad')\n", ".gitignore": "node_modules"}
    )
    with tarfile.open(repo.root / "web" / "pad.tgz", "w:gz") as archive:
        for name, data in {
            "package.json": b'{"name": "pad", "version": "1.0.0"}',
            "index.js": b"exports.a = 1",
        }.items():
            entry = tarfile.TarInfo(f"package/{name}")
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    entry = {"version": "1.0.0", "resolved": "file:pad.tgz"}
    lock = {
        "lockfileVersion": 3,
        "packages": {"": {"dependencies": manifest["dependencies"]}, "node_modules/pad": entry},
    }
    repo.commit({"web/package-lock.json": json.dumps(lock)})
    return repo.root / "web"


def test_missing_and_damaged_modules_are_reinstalled_without_scripts(repo, web):
    outcome = repo.heal("run", "web/job.js")
    assert (outcome.status, outcome.fixes) == (0, ["environment.node-modules"])
    (web / "node_modules" / "pad" / "index.js").write_text("exports.a = (")
    outcome = repo.heal("run", "web/job.js")
    assert outcome.status == 0
    assert "web/node_modules is damaged" in outcome.output
    assert not (repo.root / ".git" / "mark").exists()
    assert not repo.git("status", "--porcelain")


def test_lifecycle_scripts_run_when_allowed(repo, web):
    repo.write({"heal.toml": "npm-scripts = true\n"})
    assert repo.heal("run", "web/job.js").status == 0
    assert (repo.root / ".git" / "mark").exists()


@pytest.mark.parametrize(
    ("arguments", "module", "advice"),
    [
        (["fix", "--run", "node web/job.js"], "pad", "heal installs only under"),
        (["run", "web/job.js"], "padd", "package.json does not declare padd"),
        (["run", "web/job.js"], "./pad", "Cannot find module './pad'"),
    ],
)
def test_nothing_else_is_installed(repo, web, arguments, module, advice):
    repo.write({"web/job.js": f"require('{module}')\n"})
    outcome = repo.heal(*arguments)
    assert advice in outcome.remaining[0]["cause"] + outcome.remaining[0]["advice"]
    assert not (web / "node_modules").exists()
