"""A request as the words of a command line, without its cohort, and back."""

import argparse
import shlex
from dataclasses import replace
from typing import NoReturn

from ctcore.analyses import ANALYSES
from ctcore.analyses.recipe import Recipe
from ctcore.analyses.request import Request
from ctcore.errors import InputError
from ctcore.options import OptionSet
from ctcore.training.settings import NOTHING
from ctcore.training.use import ScoringOptions

START_HELP = f"a saved or shipped model; or {NOTHING}, to use no prior knowledge"


class LineParser(argparse.ArgumentParser):
    """For words that come from a file or another option, which errors call the `source`."""

    def __init__(self, source: str) -> None:
        super().__init__(source, add_help=False)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"In {self.prog}: {message}.")


def add_model_options(parser: argparse.ArgumentParser, *, training: bool = False) -> None:
    if training:
        parser.add_argument("--from", dest="start_model", metavar="MODEL", help=START_HELP)
        parser.add_argument("--seed", type=int, default=0)
        Recipe.add_arguments(parser, "training")
    ScoringOptions.add_arguments(parser, "how a saved model meets the file")


def request_from(args: argparse.Namespace, task: str, options: OptionSet) -> Request:
    analysis, saved = ANALYSES[task], getattr(args, "model", None)
    has_model = analysis.model or analysis.trains
    use = ScoringOptions.from_arguments(args) if has_model else ScoringOptions()
    if not analysis.trains:
        return Request(task=task, options=options, model=saved, use=use)
    recipe = Recipe.from_arguments(args)
    start = None if args.start_model == NOTHING else args.start_model
    if not start:
        recipe.settings()  # refuse impossible settings before any file is read
    changed = replace(recipe, preset=None, device="auto") != Recipe() or recipe.preset == "paper"
    if saved and (args.start_model or changed):
        raise InputError(
            "A saved model is judged as it is. Leave out the training options, or the model."
        )
    return Request(
        task=task, options=options, recipe=None if saved else recipe,
        model=saved or start, use=use, alone=args.start_model == NOTHING, seed=args.seed,
    )  # fmt: skip


def words_of(line: str) -> list[str]:
    """As a shell splits them, but that a backslash stays, for the paths of Windows."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    try:
        return list(lexer)
    except ValueError:
        raise InputError(f"A quotation mark is not closed in: {line}") from None


def line_of(request: Request) -> str:
    """Such as `groups --by=KRAS`."""
    before, after = request.arguments()
    return shlex.join([request.task, *before, *after])


def request_in(line: str) -> Request:
    """What `line_of` wrote, for an analysis whose model is not its first argument."""
    task, *words = words_of(line)
    analysis, parser = ANALYSES[task], LineParser(f"“{line}”")
    analysis.options.add_arguments(parser)
    if analysis.model:
        parser.add_argument("--model")
    if analysis.model or analysis.trains:
        add_model_options(parser, training=analysis.trains)
    if analysis.trains:
        parser.add_argument("--exclude", nargs="+", action="extend", default=[])
    args = parser.parse_args(words)
    request = request_from(args, task, analysis.options.from_arguments(args))
    recipe = request.recipe and replace(request.recipe, exclude=tuple(args.exclude))
    return replace(request, recipe=recipe)
