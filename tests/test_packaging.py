"""An editable install would hide a file that the wheel leaves out."""

import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PIP = (sys.executable, "-m", "pip", "--quiet")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_outside_the_checkout_it_does_its_job(source, junkd, tmp_path):
    if source == "wheel":
        subprocess.run([*PIP, "wheel", *OFFLINE, "--wheel-dir", tmp_path, ROOT], check=True)
        (package,) = tmp_path.glob("*.whl")
    elif (ROOT / ".git").exists():
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("this is no git checkout")
    site = tmp_path / "site"
    subprocess.run([*PIP, "install", *OFFLINE, "--target", site, package], check=True)

    def run(*command):
        environment = junkd.environment | {"PYTHONPATH": str(site)}
        return subprocess.check_output(command, env=environment, cwd=junkd.home, text=True)

    script = "import junkd.daemon as d, junkd.models as m; print(d.__file__, m.__file__)"
    assert all(file.startswith(str(site)) for file in run(sys.executable, "-c", script).split())
    assert "goes to Junk" in run(site / "bin/junkd", "demo")
    run(site / "bin/junkd", "report", "--output", "report.html")
    for file in ("systemd/junkd.service", "systemd/junkd@.service", "config.example.toml"):
        assert (site / "junkd" / file).is_file()
    run(site / "bin/junkd", "addon", "build", "--output", "junkd.xpi")
    assert "background/main.js" in zipfile.ZipFile(junkd.home / "junkd.xpi").namelist()
    for file in ROOT.glob("models/world/data/*"):
        assert (site / "junkd" / file.relative_to(ROOT)).is_file()
