"""The summaries of train, inspect, evaluate and predict, in a terminal or as plain text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from nbcli.errors import some_of
from nbcli.render import report_rows as say
from nbcli.render.plain_text import counted
from nbcli.render.report_rows import Data

if TYPE_CHECKING:
    from nbcli.render.report_console import ReportConsole

_LONGEST_WORD = 40
_SHORTEST_BAR, _LONGEST_BAR = 10, 50


def draw_training(console: ReportConsole, data: Data) -> None:
    learned = counted(data["labelled"], "document")
    if not data["labelled"]:
        learned = "the names of its classes"
    if data["unlabelled"]:
        labelled = f"{data['labelled']:,} labelled" if data["labelled"] else learned
        learned = f"{labelled} and {data['unlabelled']:,} unlabelled documents"
    console.paragraph((f"Trained {data['model']} on {learned}.", "bold"))
    rows = [*say.held_out_facts(data), _classes(data, 30)]
    rows += [("Read", _table_in_words(layout)) for layout in data["tables"]]
    rows += [("Left out", f"{count:,} with {why}") for why, count in data["left_out"].items()]
    rows += say.model_facts(data)
    console.facts(rows)
    if data["alphas"]:
        chosen = data["settings"]["alpha"]
        grid = (
            [
                f"{row['alpha']:g} (chosen)" if row["alpha"] == chosen else f"{row['alpha']:g}",
                f"{row['accuracy']:.2%}",
                f"{row['log_loss']:.4f}",
            ]
            for row in data["alphas"]
        )
        console.line()
        console.table(["alpha", "accuracy", "log loss"], grid)


def _table_in_words(layout: Data) -> str:
    parts = []
    if layout["text_columns"]:
        parts.append(f"text from column {', '.join(layout['text_columns'])}")
    if layout["label_column"]:
        parts.append(f"labels from column {layout['label_column']}")
    if (layout["header_line"] or 1) > 1:
        parts.append(f"header on line {layout['header_line']}")
    if layout["encoding"] and not layout["encoding"].lower().startswith("utf-8"):
        parts.append(f"encoded as {layout['encoding']}")
    return f"{layout['path']}: {'; '.join(parts) or 'all columns'}"


def _classes(data: Data, most: int) -> tuple[str, str]:
    title = "Tags" if data["settings"]["tags"] else "Classes"
    if not data["labelled"]:
        return title, some_of(list(data["documents"]), most)
    return title, some_of([f"{label} {n:,}" for label, n in data["documents"].items()], most)


def draw_model(console: ReportConsole, data: Data) -> None:
    rows = [
        ("Model", data["model"]),
        _classes(data, len(data["documents"])),
        *say.model_facts(data),
    ]
    if data["settings"]["text_columns"]:
        rows.append(("Trained on column", ", ".join(data["settings"]["text_columns"])))
    console.facts(rows)
    labels = list(data["documents"])
    if parameters := [
        row for each in data.get("columns", {}).items() for row in say.column_rows(*each)
    ]:
        for start in range(0, len(labels), 3):
            console.line()
            some = ([row[0], *row[1 + start : 4 + start]] for row in parameters)
            console.table(["column", *labels[start : start + 3]], some)
    informative = {label: words for label, words in data["telling_words"].items() if words}
    if len(informative) > 3:
        console.heading("Most telling words")
        for label, own in informative.items():
            console.paragraph((label, "bold"))
            console.indented(", ".join(say.word_with_field(w["word"]) for w in own))
        return
    for label, words in informative.items():
        console.line()
        cells = (
            [
                say.word_with_field(w["word"]),
                f"{w['documents']:,}",
                f"{w['elsewhere']:,}",
                f"{w['log_ratio']:+.2f}",
            ]
            for w in words
        )
        console.table([f"most telling of {label}", "seen in", "elsewhere", "log ratio"], cells)


def draw_words(console: ReportConsole, data: Data) -> None:
    sizes = data["documents"]
    for word, seen in data["words"].items():
        shares = {label: count / max(sizes[label], 1) for label, count in seen.items()}
        rows = [
            [label, f"{seen[label]:,}", f"{sizes[label]:,}", f"{shares[label]:.2%}"]
            for label in sorted(seen, key=lambda label: -shares[label])
            if seen[label] or len(seen) <= 5
        ]
        if any(seen.values()):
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
    counts, ends = max(digits, len("estimate")), max(2 * digits + len(" to "), len("95% interval"))
    names = max(map(console.width_of, [title, *(name for name, _ in named)]))
    names = max(min(names, console.width - counts - ends - 6 - _SHORTEST_BAR), _SHORTEST_BAR)
    size = min(max(console.width - names - counts - ends - 6, _SHORTEST_BAR), _LONGEST_BAR)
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
    read = [("Read", _table_in_words(layout)) for layout in data["tables"]]
    console.facts([*read, *say.evaluation_facts(data)])
    _draw_classes(console, data)
    labels = list(data["confusion"])
    widths = [max(console.width_of(label), 6) + 2 for label in labels]
    if sum(widths) + max(*widths, 20) <= console.width:
        console.line()
        rows = (
            [truth, *(f"{count:,}" for count in row.values())]
            for truth, row in data["confusion"].items()
        )
        console.table(["truth \\ predicted", *labels], rows)
    elif data["accuracy"] < 1:
        console.heading("Most confused (--html and --format json have the whole matrix)")
        _draw_confused(console, data)
    _draw_coverage(console, data)
    if "comparison" in data:
        console.heading("Comparison on the same folds")
        console.table(*say.comparison_rows(data))
    if "learning_curve" in data:
        console.heading("Learning curve")
        console.table(*say.learning_rows(data))
        console.paragraph(say.learning_sentence(data))
    if "mistakes" in data:
        console.heading("Most confident mistakes" if data["mistakes"] else "No mistakes")
    for mistake in data.get("mistakes", ()):
        console.line(mistake["id"])
        console.indented(say.mistake_sentence(mistake))
        console.line(("  " + console.shortened(mistake["excerpt"], console.width - 2), "dim"))
        words = (
            f"{console.shortened(w['name'], _LONGEST_WORD)} {w['value']:+.2f}"
            for w in mistake["words"]
        )
        console.indented(f"misled by: {', '.join(words) or 'the prior'}")
    if "output" in data:
        console.line()
        console.paragraph(f"Correct the labels in {data['output']}, and give it to nbcli learn.")


def draw_tag_evaluation(console: ReportConsole, data: Data) -> None:
    read = [("Read", _table_in_words(layout)) for layout in data["tables"]]
    console.facts([*read, *say.tag_facts(data)])
    present = {tag: figures for tag, figures in data["classes"].items() if figures["support"]}
    header, rows = say.class_rows({"classes": present})
    console.heading("Tags, worst first")
    console.table(["tag", *header[1:-1], "docs"], rows)
    if absent := [tag for tag in data["classes"] if tag not in present]:
        console.line()
        console.paragraph(f"No document here has {some_of(absent, 10)}.")


def _draw_classes(console: ReportConsole, data: Data) -> None:
    header, rows = say.class_rows(data)
    if len(rows) > say.MANY_CLASSES:
        console.heading("Classes, worst first")
        header[-1] = "docs"  # leaves room for long names
    else:
        console.line()
    console.table(header, rows)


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
    if len(steps := data["coverage"]) < 2:
        return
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
