"""The options that say what to fit, shared by every command that trains on a table."""

import functools
from collections.abc import Callable
from typing import Any

import click

KINDS = ["stump", "tree", "forest", "adaboost", "logistic", "lda", "pca"]

Command = Callable[..., None]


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


def learner_options(*, required: bool = True) -> Callable[[Command], Command]:
    """Add --learner and its companions. The command gets one `recipe`: None if no learner was named."""

    def decorate(command: Command) -> Command:
        @click.option(
            "--learner",
            "kind",
            type=click.Choice(KINDS, case_sensitive=False),
            required=required,
            help="What to train.",
        )
        @click.option(
            "--set",
            "settings",
            multiple=True,
            metavar="KEY=VALUE",
            callback=key_value_pairs,
            help="A setting of the learner or the projection, such as max_depth=3. Repeat for more.",
        )
        @click.option(
            "--reduce",
            type=click.Choice(["pca", "lda"], case_sensitive=False),
            help="Project the features before the learner sees them.",
        )
        @click.option(
            "--scale/--no-scale",
            default=None,
            help="Standardise the features of logistic, lda or pca.  [default: as the learner needs]",
        )
        @functools.wraps(command)
        def with_recipe(
            kind: str | None, settings: dict[str, str], reduce: str | None, scale: bool | None, **others: Any
        ) -> None:
            from stockboost.learners.pipeline import Recipe

            if not kind and (settings or reduce or scale is not None):
                raise click.UsageError("--set, --reduce and --scale apply only with --learner.")
            command(recipe=Recipe.parse(kind, settings, reduce, scale) if kind else None, **others)

        return with_recipe

    return decorate
