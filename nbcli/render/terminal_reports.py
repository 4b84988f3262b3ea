"""The summaries of train, inspect, evaluate and predict, in a terminal or as plain text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nbcli.render import model_facts
from nbcli.render import report_rows as say
from nbcli.render.report_rows import Data

if TYPE_CHECKING:
    from nbcli.render.report_console import ReportConsole

_LONGEST_WORD = 40
_CLASSES_NAMED = 12
_SIDE_BY_SIDE = 3  # classes
_SHORTEST_BAR, _LONGEST_BAR = 10, 50


def draw_training(console: ReportConsole, data: Data) -> None:
    """Draws how good a new model is, what it read and what to do next. `inspect` has the rest."""
    console.paragraph((model_facts.training_sentence(data), "bold"))
    console.facts(
        [
            *model_facts.held_out_facts(data),
            *model_facts.verdict_facts(data["settings"]),
            *model_facts.document_facts(data, _CLASSES_NAMED),
            *say.reading_facts(data),
            *model_facts.column_facts(data["settings"]),
        ]
    )
    if data["alphas"]:
        console.line()
        console.table(["alpha", "accuracy", "log loss"], model_facts.alpha_rows(data))
    console.line()
    steps = list(model_facts.next_steps(data))
    width = max(len(purpose) for purpose, _ in steps)
    for purpose, command in steps:  # a command is never wrapped, so that it can be copied
        console.line((f"{purpose:{width}}  ", "dim"), command)


def draw_model(console: ReportConsole, data: Data) -> None:
    settings = data["settings"]
    facts = [("Model", data["model"]), *model_facts.document_facts(data, len(data["documents"]))]
    if settings["text_columns"]:
        facts.append(("Text column", ", ".join(settings["text_columns"])))
    facts += model_facts.column_facts(settings)
    facts += model_facts.verdict_facts(settings)
    facts += model_facts.scoring_facts(data)
    console.facts(facts)
    _draw_columns(console, data)
    _draw_telling_words(console, data)


def _draw_columns(console: ReportConsole, data: Data) -> None:
    labels, rows = list(data["documents"]), []
    for name, column in data.get("columns", {}).items():
        rows += model_facts.column_rows(name, column)
    for start in range(0, len(labels), _SIDE_BY_SIDE) if rows else ():
        some = slice(start, start + _SIDE_BY_SIDE)
        console.line()
        console.table(["column", *labels[some]], ([name, *cells[some]] for name, *cells in rows))


def _draw_telling_words(console: ReportConsole, data: Data) -> None:
    """Draws a table for each of a few classes, or a line for each of many."""
    telling = {label: words for label, words in data["telling_words"].items() if words}
    if len(telling) > _SIDE_BY_SIDE:
        console.heading("Most telling words")
        for label, words in telling.items():
            console.paragraph((label, "bold"))
            console.indented(", ".join(say.word_with_field(each["word"]) for each in words))
        return
    for label, words in telling.items():
        rows = (
            [
                say.word_with_field(each["word"]),
                f"{each['documents']:,}",
                f"{each['elsewhere']:,}",
                f"{each['log_ratio']:+.2f}",
            ]
            for each in words
        )
        console.line()
        console.table([f"most telling of {label}", "seen in", "elsewhere", "log ratio"], rows)


def draw_words(console: ReportConsole, data: Data) -> None:
    for word in data["words"]:
        if rows := model_facts.word_rows(data, word):
            console.table([word, "seen in", "of", "share"], rows)
        else:
            console.paragraph(f"{word}: not in the model")
        console.line()


def draw_class_counts(console: ReportConsole, data: Data) -> None:
    """Draws a bar for each class, largest first, or for each class a bar for each group."""
    by_label: dict[str, list[Data]] = {}
    for row in data["counts"]:
        by_label.setdefault(row["label"], []).append(row)
    ranked = sorted(by_label.values(), key=lambda rows: -sum(row["estimate"] for row in rows))
    if not ranked:
        console.line("There are no documents to count.")
    elif not data["per"]:
        _draw_bars(console, data["noun"], [(row["label"], row) for (row,) in ranked])
    else:
        for rows in ranked:
            console.line((rows[0]["label"], "bold"))
            _draw_bars(console, data["per"], [(row["group"] or "(none)", row) for row in rows])
            if rows is not ranked[-1]:
                console.line()


def _draw_bars(console: ReportConsole, title: str, named: list[tuple[str, Data]]) -> None:
    """Draws each count as a bar that is solid up to its estimate, and pale up to its high end."""
    most = max(1, *(row["high"] for _, row in named))
    digits = len(f"{most:,}")
    # The widths of the four columns: names, counts, the intervals' ends and the bars.
    counts = max(digits, len("estimate"))
    ends = max(2 * digits + len(" to "), len("95% interval"))
    room = console.width - counts - ends - 6
    longest_name = max(map(console.width_of, [title, *(name for name, _ in named)]))
    names = max(min(longest_name, room - _SHORTEST_BAR), _SHORTEST_BAR)
    size = min(max(room - names, _SHORTEST_BAR), _LONGEST_BAR)
    header = f"{console.fitted(title, names)}  {'estimate':>{counts}}  {'95% interval':>{ends}}"
    console.line((header, "dim"))
    for name, row in named:
        solid, whole = (round(size * row[key] / most) for key in ("estimate", "high"))
        interval = f"{row['low']:,} to {row['high']:>{digits},}"
        console.line(
            f"{console.fitted(name, names)}  {row['estimate']:>{counts},}  {interval:>{ends}}  ",
            ("█" * solid + "░" * (whole - solid), "cool"),
        )


def draw_evaluation(console: ReportConsole, data: Data) -> None:
    console.facts([*say.reading_facts(data), *say.evaluation_facts(data)])
    _draw_classes(console, data)
    if "confusion" in data:
        _draw_confusion(console, data)
    if len(data.get("coverage", ())) > 1:
        _draw_coverage(console, data)
    if data.get("thresholds"):
        console.heading("Giving more tags, or fewer")
        console.table(*say.threshold_rows(data), left=0)
    if "comparison" in data:
        console.heading("Comparison on the same folds")
        console.table(*say.comparison_rows(data))
    if "learning_curve" in data:
        console.heading("Learning curve")
        console.table(*say.learning_rows(data))
        console.paragraph(say.learning_sentence(data))
    if "mistakes" in data:
        _draw_mistakes(console, data)
    if "output" in data:
        console.line()
        console.paragraph(f"Correct the labels in {data['output']}, and give it to nbcli learn.")


def _draw_classes(console: ReportConsole, data: Data) -> None:
    header, rows = say.class_rows(data)
    if len(rows) > say.MANY_CLASSES:
        header[-1] = "docs"  # leaves room for long names
    console.heading(say.class_title(data))
    console.table(header, rows)
    if absent := say.absent_sentence(data):
        console.paragraph(absent)


def _draw_confusion(console: ReportConsole, data: Data) -> None:
    """Draws the whole matrix if it fits, and else the most confused pairs."""
    labels = list(data["confusion"])
    widths = [max(console.width_of(label), 6) + 2 for label in labels]
    if sum(widths) + max(*widths, 20) <= console.width:
        rows = (
            [truth, *(f"{count:,}" for count in row.values())]
            for truth, row in data["confusion"].items()
        )
        console.line()
        console.table(["truth \\ predicted", *labels], rows)
    elif data["accuracy"] < 1:
        console.heading("Most confused (--html and --format json have the whole matrix)")
        _draw_confused(console, data)


def _draw_mistakes(console: ReportConsole, data: Data) -> None:
    console.heading("Most confident mistakes" if data["mistakes"] else "No mistakes")
    for mistake in data["mistakes"]:
        console.line(mistake["id"])
        console.line(("  " + console.shortened(mistake["excerpt"], console.width - 2), "dim"))
        console.indented(say.mistake_sentence(data, mistake))
        words = [
            f"{console.shortened(word['name'], _LONGEST_WORD)} {word['value']:+.2f}"
            for word in mistake["words"]
        ]
        if words:
            console.indented(f"misled by: {', '.join(words)}")


def _draw_confused(console: ReportConsole, data: Data) -> None:
    """Draws the most confused pairs, each on two lines if its names do not fit on one."""
    rows = say.confused_rows(data)[1]
    width = len(rows[0][2])
    for truth, taken, count in rows:
        first, second = f"{count:>{width}}  {truth} ", (("taken for ", "dim"), taken)
        if console.width_of(f"{first}taken for {taken}") <= console.width:
            console.line(first, *second)
        else:
            console.line(first)
            console.line(" " * (width + 4), *second)


def _draw_coverage(console: ReportConsole, data: Data) -> None:
    steps = data["coverage"]
    header, rows = say.coverage_rows(data)
    size = min(max((console.width - 36) // 2, 4), 24)
    worst = max(step["error"] for step in steps) or 1.0
    console.heading("Leaving the least sure to a person")
    console.line((f"{header[0]}  {header[1]}{'':{size + 2}}{header[2]:>7}", "bold"))
    for (limit, decided, wrong), step in zip(rows, steps, strict=True):
        console.line(
            f"{limit:>{len(header[0])}}  {decided:>7} ",
            (f"{'█' * round(size * step['decided']):{size}}", "cool"),
            f" {wrong:>7} ",
            ("▒" * round(size * step["error"] / worst), "warm"),
        )
