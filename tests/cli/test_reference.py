"""docs/commands.md names every command and flag, and no others."""

import re

import click
import pytest

from nbcli.cli.main import COMMANDS, nbcli
from support import ROOT

PAGE = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
SHARED = PAGE.partition("\n## Shared options\n")[2].partition("\n## ")[0]


def options_of(name):
    command = nbcli.get_command(click.Context(nbcli), name)
    return [option for option in command.params if isinstance(option, click.Option)]


def flags_in_tables(text):
    first_cells = " ".join(re.findall(r"^\| (`-[^|]*)", text, re.MULTILINE))
    return set(re.findall(r"`(-[-a-z]+)", first_cells))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_flag_has_a_row_under_its_command_or_the_shared_options(name):
    section = PAGE.partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    flags = {flag for option in options_of(name) for flag in option.opts}
    assert f"$ nbcli {name} " in section
    assert flags - flags_in_tables(SHARED) == flags_in_tables(section)


def test_the_shared_options_exist_and_list_their_choices():
    options = [option for name in COMMANDS for option in options_of(name)]
    assert flags_in_tables(SHARED) <= {flag for option in options for flag in option.opts}
    choices = {choice for option in options for choice in getattr(option.type, "choices", ())}
    assert not [choice for choice in choices if f"`{choice}`" not in SHARED]
