"""Help that shows options in groups, with the everyday ones first."""

import click

from nbcli.cli.output import complain

# By parameter name. An option that is in none of these is an everyday one.
_GROUPS = {
    "Verdicts": """positive threshold unsure_below cautious min_familiarity min_precision
        max_false_positive_rate""",
    "Reading": """input_format encoding text_columns label_column id_column sheet decimal
        password_command""",
    "Features": "stopwords user_dict ngrams char_ngrams weighting min_df select encoder",
    "Arithmetic": "alpha prior prior_alpha calibrate seed",
    "Table columns": "columns density var_smoothing shrinkage",
    "Running": "jobs scheduler lock_timeout",
}


class Command(click.Command):
    """The class of every nbcli command."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        values, _, given = self.make_parser(ctx).parse_args(list(args))
        if [option.name for option in given].count("model_path") > 1 and not ctx.resilient_parsing:
            complain(f"-m takes one model, so only the last is used: {values['model_path']}")
        return super().parse_args(ctx, args)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        titles = {name: title for title, names in _GROUPS.items() for name in names.split()}
        groups: dict[str, list[tuple[str, str]]] = {"Options": [], **{t: [] for t in _GROUPS}}
        for option in self.get_params(ctx):
            if isinstance(option, click.Option) and (row := option.get_help_record(ctx)):
                groups[titles.get(option.name or "", "Options")].append(row)
        for title, rows in groups.items():
            if rows:
                with formatter.section(title):
                    formatter.write_dl(rows)
