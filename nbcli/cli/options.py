"""The options that commands share."""

import codecs
import math
import os
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

import click

from nbcli.cli.output import check_folder
from nbcli.files import LOCK_SECONDS
from nbcli.model.variants import VARIANTS
from nbcli.settings import CHOICES, COLUMN_KINDS, flag
from nbcli.sources.formats import FORMATS

Command = TypeVar("Command", bound=Callable[..., Any])
PATH = click.Path(readable=False)  # for shell completion; the readers give the messages


def first_given(options: Mapping[str, Any]) -> str | None:
    """Returns the flag of the first option that is not None, for a message that refuses it."""
    return next((flag(name) for name, value in options.items() if value is not None), None)


def first_set(**options: Any) -> str | None:
    """Returns the flag of the first switch or count that is on, or above 0."""
    return first_given({name: value or None for name, value in options.items()})


def _together(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def _codec(context: click.Context, option: click.Parameter, name: str | None) -> str | None:
    try:
        b" ".decode(name or "ascii", "replace")
    except (LookupError, UnicodeError) as error:
        raise click.BadParameter(
            f"{name} is not an encoding; try utf-8, gb18030 or cp1252"
        ) from error
    codec = name and codecs.lookup(name).name
    return "gb18030" if codec in ("gb2312", "gbk") else codec


def _alpha(
    context: click.Context, option: click.Parameter, value: str | None
) -> float | str | None:
    return value if value in (None, "auto") else click.FLOAT(value, option, context)


def _columns(
    context: click.Context, option: click.Parameter, values: tuple[str, ...]
) -> dict[str, str] | None:
    pairs = [value.rpartition("=") for value in values]
    if not all(name for name, _, _ in pairs):
        raise click.BadParameter("write it as NAME=KIND, as in age=numeric")
    return {name: kind.strip().lower() for name, _, kind in pairs} or None


def _joined(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> str | None:
    return ",".join(values) or None


def _seconds(context: click.Context, option: click.Parameter, value: float) -> float:
    if not 0 <= value < math.inf:
        raise click.BadParameter("give a number of seconds, 0 or more")
    return value


def _page(context: click.Context, option: click.Parameter, path: str | None) -> str | None:
    """Refuses to write over a file that is no page, as `--html a.eml b.eml` would."""
    if path and not context.resilient_parsing:
        if (
            os.path.isfile(path)
            and os.path.getsize(path)
            and not path.lower().endswith((".html", ".htm"))
        ):
            raise click.BadParameter(
                f"{path} exists and is not a page; name one, as in report.html"
            )
        check_folder(path)
    return path


model = click.option(
    "-m",
    "--model",
    "model_path",
    type=PATH,
    required=True,
    envvar="NBCLI_MODEL",
    show_envvar=True,
    help="The model file.",
)
output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "tsv", "csv", "json"]),
    help="How to print the results.",
)
lock_timeout = click.option(
    "--lock-timeout",
    callback=_seconds,
    default=LOCK_SECONDS,
    metavar="SECONDS",
    help=f"How long to wait for another writer. [default: {LOCK_SECONDS:g}]",
)
html = click.option(
    "--html",
    "html_path",
    type=PATH,
    callback=_page,
    metavar="FILE",
    help="Also write a single-file page.",
)
classes = click.option(
    "--classes",
    "classes_path",
    type=PATH,
    metavar="FILE",
    help="Seed the classes from their names: NAME or NAME: DESCRIPTION on each line.",
)
password_command = click.option(
    "--password-command", metavar="COMMAND", help="Prints the secret of an IMAP account."
)

sources = _together(
    click.argument("sources", nargs=-1, type=PATH, metavar="[SOURCE]..."),
    click.option("--text", "texts", multiple=True, help="A document, given inline. Repeatable."),
    click.option("--lines", is_flag=True, help="Each line of a text file is a document."),
    click.option(
        "--input-format",
        type=click.Choice(list(FORMATS)),
        metavar="FORMAT",
        help=f"One of {', '.join(FORMATS)}.",
    ),
    click.option("--encoding", callback=_codec, metavar="NAME", help="The input's encoding."),
    click.option(
        "--text-column",
        "text_columns",
        multiple=True,
        metavar="COLUMN",
        help="A column of text, by name or number. Repeatable.",
    ),
    click.option(
        "--label-column",
        "label_columns",
        multiple=True,
        metavar="COLUMN",
        help="The column of labels. Repeatable, for columns of tags or of 0 and 1.",
    ),
    click.option("--id-column", metavar="COLUMN", help="The column that names each row."),
    click.option("--sheet", metavar="SHEET", help="A workbook's sheet, by name or number."),
    click.option("--decimal", type=click.Choice([".", ","]), help="A table's decimal mark."),
    password_command,
)

verdicts = _together(
    click.option(
        "--positive",
        metavar="LABEL",
        help="The class that thresholds refer to. [default: spam, else the rarer of two]",
    ),
    click.option(
        "--threshold",
        type=float,
        metavar="P",
        help="The probability that the positive class needs.",
    ),
    click.option(
        "--unsure-below",
        type=float,
        metavar="P",
        help="Say unsure when the best class has less than this.",
    ),
    click.option(
        "--cautious/--no-cautious",
        default=None,
        help="Say spam only on overwhelming evidence, and unsure in doubt.",
    ),
    click.option(
        "--min-familiarity",
        type=float,
        metavar="R",
        help="Say unsure of what is less familiar than this share of the training data.",
    ),
)

workers = _together(
    click.option(
        "-j",
        "--jobs",
        type=click.IntRange(1),
        metavar="N",
        help="Worker processes. [default: all cores, for large inputs]",
    ),
    click.option("--scheduler", metavar="ADDRESS", help="Run the batches on this Dask cluster."),
)

word_lists = _together(
    click.option(
        "--stopwords",
        multiple=True,
        callback=_joined,
        metavar="LIST",
        help="english, chinese or a file. Repeatable.",
    ),
    click.option(
        "--user-dict", type=PATH, metavar="FILE", help="More Chinese words, in jieba's format."
    ),
)

meaning = _together(
    click.option(
        "--meaning",
        is_flag=True,
        default=None,
        help="Also weigh what the text means, by a pretrained encoder. Helps most with few labels.",
    ),
    click.option(
        "--encoder",
        metavar="ENCODER",
        help="For --meaning: a name on the hub, or a folder. [default: one that suits the text]",
    ),
)

training = _together(
    click.option(
        "--variant",
        type=click.Choice(list(VARIANTS)),
        metavar="VARIANT",
        help=f"One of {', '.join(VARIANTS)}. [default: auto]",
    ),
    click.option(
        "--tags",
        is_flag=True,
        default=None,
        help="A document may have several labels, or none, parted by ; or , or |.",
    ),
    meaning,
    click.option(
        "--alpha",
        callback=_alpha,
        metavar="A|auto",
        help="Additive smoothing; auto cross-validates a grid.",
    ),
    click.option("--prior", metavar="PRIOR", help="empirical, uniform, or LABEL=P,..."),
    click.option(
        "--prior-alpha", type=float, metavar="A", help="Imagined documents added to each class."
    ),
    word_lists,
    click.option("--ngrams", type=int, metavar="N", help="Use phrases of up to N words."),
    click.option("--char-ngrams", metavar="[MIN-]MAX", help="Use character n-grams; 0 for none."),
    click.option(
        "--weighting",
        type=click.Choice(CHOICES["weighting"]),
        help="How a repeated feature counts.",
    ),
    click.option("--min-df", type=int, metavar="N", help="Use features of at least N documents."),
    click.option(
        "--select", type=int, metavar="N", help="Use the N best features by mutual information."
    ),
    click.option(
        "--calibrate",
        type=click.Choice(CHOICES["calibrate"]),
        help="Fit probabilities on held-out scores.",
    ),
    click.option(
        "--max-false-positive-rate",
        type=float,
        metavar="R",
        help="Pick the threshold that keeps to this rate.",
    ),
    click.option(
        "--min-precision",
        type=float,
        metavar="P",
        help="Pick --unsure-below so that verdicts are right this often.",
    ),
    click.option(
        "--column",
        "columns",
        multiple=True,
        callback=_columns,
        metavar="NAME=KIND",
        help=f"One of {', '.join(COLUMN_KINDS)}. Repeatable.",
    ),
    click.option(
        "--density", type=click.Choice(CHOICES["density"]), help="The shape of numeric columns."
    ),
    click.option(
        "--var-smoothing",
        type=float,
        metavar="S",
        help="The share of the largest variance that is added to all. [default: 1e-9]",
    ),
    click.option(
        "--shrinkage",
        type=float,
        metavar="S",
        help="Pull variances toward the pooled one, from 0 to 1.",
    ),
    click.option("--seed", type=int, metavar="N", help="Seeds the folds and samples. [default: 0]"),
)
