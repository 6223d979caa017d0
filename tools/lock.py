"""Move to the latest release of every library: make lock

It writes constraints.txt, and raises each lower bound in pyproject.toml to the locked release.
Nothing is installed. Run it on Linux, where torch needs the most other packages.
"""

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PYPROJECT = ROOT / "pyproject.toml"
LOCK = ROOT / "constraints.txt"
HEADER = "# Every package that builds and tests the study. `make lock` writes this file.\n"
LOWER_BOUND = re.compile(r'"([\w.-]+)>=[\w.]+')


def normalized(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def latest_releases() -> dict[str, str]:
    """What pip would put in an empty environment, by name."""
    settings = tomllib.loads(PYPROJECT.read_text())
    extras = ",".join(settings["project"]["optional-dependencies"])
    # hatchling asks for editables when it makes an editable install.
    wanted = [f".[{extras}]", *settings["build-system"]["requires"], "editables"]
    options = ["--dry-run", "--ignore-installed", "--only-final=:all:", "--quiet", "--report=-"]
    command = [sys.executable, "-m", "pip", "install", *options, *wanted]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit("pip could not resolve the requirements, so nothing was changed.")

    versions = {}
    for package in json.loads(done.stdout)["install"]:
        about = package["metadata"]
        # A local part, such as +cpu, would tie the lock to one index.
        versions[normalized(about["name"])] = about["version"].partition("+")[0]
    del versions[settings["project"]["name"]]
    return versions


def main() -> None:
    versions = latest_releases()
    LOCK.write_text(HEADER + "".join(f"{name}=={versions[name]}\n" for name in sorted(versions)))

    def raised(bound: re.Match[str]) -> str:
        return f'"{bound[1]}>={versions[normalized(bound[1])]}'

    PYPROJECT.write_text(LOWER_BOUND.sub(raised, PYPROJECT.read_text()))
    print(f"Locked {len(versions)} packages. Now run .ci/run.")


if __name__ == "__main__":
    main()
