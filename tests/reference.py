"""docs/commands.md, made from the commands' own help. `make reference` rewrites it."""

from pathlib import Path

import click

from stockboost.cli.main import main

PAGE = Path(__file__).parents[1] / "docs" / "commands.md"

INTRODUCTION = """\
# Commands

This page is each command's `--help`. `learn`, `testtraining` and `testoneday` are also installed as commands
of their own.

Results go to standard output; progress, notices and errors to standard error. The exit status is 0 on
success, 1 for input that cannot be used, 2 for a wrong option, and 130 after Ctrl-C.

For completion, add one line to your shell's start-up file:

```sh
eval "$(_STOCKBOOST_COMPLETE=bash_source stockboost)"    # bash
eval "$(_STOCKBOOST_COMPLETE=zsh_source stockboost)"     # zsh
_STOCKBOOST_COMPLETE=fish_source stockboost | source     # fish
```
"""


def helps():
    root = click.Context(main, info_name="stockboost", terminal_width=100, **main.context_settings)
    commands = {name: main.get_command(root, name) for name in main.list_commands(root)}
    return {name: command.get_help(click.Context(command, root, name)) for name, command in commands.items()}


def reference():
    return INTRODUCTION + "".join(f"\n## {name}\n\n```text\n{text}\n```\n" for name, text in helps().items())


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
