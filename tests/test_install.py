"""./install, on a toy project with a library that has a wheel for some Pythons only."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
THIS = "{}.{}".format(*sys.version_info)
BACKEND = """
import shutil
def build_wheel(directory, *_, **__):
    return shutil.copy("junkd-1-py3-none-any.whl", directory).rpartition("/")[2]
"""
# Passes for Python 3.99, and its environments take only the wheels of that.
FUTURE = f"""#!/bin/sh
case "$*" in
*version_info*) echo 3.99 ;;
"-m venv "*) mkdir -p "$3/bin" && ln -sf "$0" "$3/bin/python" ;;
"-m pip "*) exec "{sys.executable}" "$@" --python-version 3.99 --target "$HOME/unused" ;;
esac
"""


def write_wheel(directory, name, tag, requires=""):
    with zipfile.ZipFile(directory / f"{name}-1-{tag}.whl", "w") as wheel:
        info = f"{name}-1.dist-info"
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{requires}"
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n")
        wheel.writestr(f"{info}/RECORD", "")


@pytest.fixture
def install(tmp_path):
    project, programs = tmp_path / "project", tmp_path / "bin"
    project.mkdir()
    programs.mkdir()
    shutil.copy(ROOT / "install", project)
    (project / "backend.py").write_text(BACKEND)
    (project / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    )
    write_wheel(project, "junkd", "py3-none-any", "Requires-Dist: solver\n")
    write_wheel(tmp_path, "solver", f"cp{THIS.replace('.', '')}-none-any")
    for name in ("cat", "dirname", "grep", "ln", "mkdir", "mktemp", "rm", "sed"):
        (programs / name).symlink_to(shutil.which(name))
    (programs / "python3").write_text(FUTURE)
    (programs / "python3").chmod(0o755)
    environment = {"HOME": tmp_path, "PATH": programs, "PIP_CONFIG_FILE": os.devnull}
    environment |= {"PIP_NO_INDEX": "1", "PIP_FIND_LINKS": tmp_path}
    return lambda: subprocess.run(
        project / "install", env=environment, capture_output=True, text=True
    )


def test_it_takes_a_python_with_wheels_or_names_one(install, tmp_path):
    other = tmp_path / f"bin/python{THIS}"
    other.symlink_to(os.path.realpath(sys.executable))
    done = install()
    assert done.returncode == 0, done.stderr
    (installed,) = tmp_path.glob(f".local/share/junkd/venv/lib/python{THIS}/*/solver-1.dist-info")

    other.unlink()
    done = install()
    assert done.returncode == 1 and installed.exists()
    assert done.stderr == (
        "Cannot install junkd: solver has no wheel for Python 3.99 on this machine. "
        "Install python3.13, and run this again.\n"
    )
