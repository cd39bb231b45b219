"""The options that say what to fit, shared by every command that trains a model."""

import click

from stockboost.cli.options import Command, with_options
from stockboost.learners.registry import BUILT_IN, DEFAULT_LEARNER, PROJECTIONS


def key_value_pairs(
    _context: click.Context, option: click.Parameter, texts: tuple[str, ...]
) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts:
        key, equals, value = (part.strip() for part in text.partition("="))
        if not (key and equals and value):
            raise click.BadParameter(f"{text!r} is not of the form {option.metavar}.")
        if key in pairs:
            raise click.BadParameter(f"{key} is given twice.")
        pairs[key] = value
    return pairs


def learner_options(command: Command) -> Command:
    """Add --learner and its companions, for a command that trains only when it is given a learner."""
    return _with_learner(command, f"What to train: {', '.join(BUILT_IN)}.")


def table_learner_options(command: Command) -> Command:
    return _with_learner(
        command, f"What to train: {', '.join(BUILT_IN)} or pca.  [default: {DEFAULT_LEARNER}]"
    )


def _with_learner(command: Command, learner_help: str) -> Command:
    return with_options(
        command,
        click.option("--learner", metavar="KIND", help=learner_help),
        click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="KEY=VALUE",
            callback=key_value_pairs,
            help="A setting, such as max_depth=3 or threshold=0.3. Repeat for more.",
        ),
        click.option(
            "--reduce",
            type=click.Choice(PROJECTIONS, case_sensitive=False),
            help="Project the features before the learner sees them.",
        ),
        click.option(
            "--scale/--no-scale",
            default=None,
            help="Standardise the features of a linear learner or a projection.  [default: yes]",
        ),
    )
