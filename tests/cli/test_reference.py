"""docs/commands.md names every command and flag, and no others."""

import re

import click
import pytest

from nbcli.cli.main import COMMANDS, nbcli
from support import ROOT, run

PAGE = (ROOT / "docs/commands.md").read_text(encoding="utf-8")
SHARED = PAGE.partition("\n## Shared options\n")[2].partition("\n## ")[0]


def options_of(name):
    command = nbcli.get_command(click.Context(nbcli), name)
    return [option for option in command.params if isinstance(option, click.Option)]


def flags_of(option):
    return option.opts + option.secondary_opts


def listed_flags(text):
    """Returns the flags that begin the items of a list, as in "- `-o`, `--output FILE`: ..."."""
    terms = " ".join(re.findall(r"^- (`-.*?`): ", text, re.MULTILINE))
    return set(re.findall(r"`(-[-a-z]+)", terms))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_flag_is_listed_under_its_command_or_the_shared_options(name):
    section = PAGE.partition(f"\n## {name}\n")[2].partition("\n## ")[0]
    flags = {flag for option in options_of(name) for flag in flags_of(option)}
    assert f"$ nbcli {name} " in section
    assert flags - listed_flags(SHARED) <= listed_flags(section) <= flags


def test_the_shared_options_exist_and_list_their_choices():
    options = [option for name in COMMANDS for option in options_of(name)]
    assert listed_flags(SHARED) <= {flag for option in options for flag in flags_of(option)}
    choices = {choice for option in options for choice in getattr(option.type, "choices", ())}
    assert not [choice for choice in choices if f"`{choice}`" not in PAGE]


def test_help_shows_the_everyday_options_first_and_the_rest_in_groups():
    everyday, *groups = (
        run("train", "--help").stdout.decode().partition("Options:")[2].split("\n\n")
    )
    assert "--model" in everyday and "--alpha" not in everyday and "[SOURCE]" not in everyday
    assert [group.split(":")[0] for group in groups][:3] == ["Verdicts", "Reading", "Features"]
