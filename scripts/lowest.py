"""Prints pip constraints that hold each dependency at the lowest version pyproject.toml allows."""

import re
import sys
import tomllib
from pathlib import Path

_TOOLS = ("dev", "test")


def main() -> None:
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = [each for name, each in project["optional-dependencies"].items() if name not in _TOOLS]
    for requirements in (project["dependencies"], *extras):
        for requirement in requirements:
            if found := re.match(r"([\w.-]+)[^;]*?[>=]=([\w.]+)", requirement):
                print(f"{found[1]}=={found[2]}")
            elif not requirement.startswith("nbcli["):
                sys.exit(f"pyproject.toml gives {requirement} no lower bound")


if __name__ == "__main__":
    main()
