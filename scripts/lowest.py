"""Prints the requirements of pyproject.toml, each held at the lowest version that it allows."""

import re
import sys
import tomllib
from pathlib import Path

# The model hub's client needs a newer click than the rest, and would hide click's own bound.
_LEFT_OUT = ("dev", "test", "meaning")


def main() -> None:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    groups = [project["dependencies"], *(extras[name] for name in extras if name not in _LEFT_OUT)]
    for requirement in (requirement for group in groups for requirement in group):
        if found := re.fullmatch(r"([\w.-]+)[>=]=([\w.]+)[^;]*(;.*)?", requirement):
            print(f"{found[1]}=={found[2]}{found[3] or ''}")
        elif not requirement.startswith("nbcli["):
            sys.exit(f"pyproject.toml gives {requirement} no lower bound")


if __name__ == "__main__":
    main()
