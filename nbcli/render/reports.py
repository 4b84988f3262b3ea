"""The summaries of train, inspect and evaluate, in a terminal or as plain text."""

from rich.cells import cell_len
from rich.text import Text

from nbcli.errors import some_of
from nbcli.render import facts as say
from nbcli.render.facts import Data
from nbcli.render.plain import counted, printable
from nbcli.render.terminal import Terminal, facts, heading, table


def draw_training(console: Terminal, data: Data) -> None:
    total = sum(data["documents"].values())
    console.print(
        Text(printable(f"Trained {data['model']} on {counted(total, 'document')}."), "bold")
    )
    rows = [("Read", _table_in_words(layout)) for layout in data["tables"]]
    rows += [("Left out", f"{count:,} with {why}") for why, count in data["left_out"].items()]
    rows += [_classes(data, 30), *say.model_facts(data)]
    if data["accuracy"] is not None:
        how = f"cross-validated on {data['held_out']:,} distinct documents"
        rows.append(("Accuracy", f"{data['accuracy']:.2%}, {how}"))
    console.show(facts(rows))
    if data["alphas"]:
        chosen = data["settings"]["alpha"]
        grid = (
            [
                f"{row['alpha']:g}" + " (chosen)" * (row["alpha"] == chosen),
                f"{row['accuracy']:.2%}",
                f"{row['log_loss']:.4f}",
            ]
            for row in data["alphas"]
        )
        console.print()
        console.show(table(["alpha", "accuracy", "log loss"], grid))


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
    return "Classes", some_of([f"{label} {n:,}" for label, n in data["documents"].items()], most)


def draw_model(console: Terminal, data: Data) -> None:
    rows = [
        ("Model", data["model"]),
        _classes(data, len(data["documents"])),
        *say.model_facts(data),
    ]
    if data["settings"]["text_columns"]:
        rows.append(("Trained on column", ", ".join(data["settings"]["text_columns"])))
    console.show(facts(rows))
    labels = list(data["documents"])
    if parameters := [
        row for each in data.get("columns", {}).items() for row in say.column_rows(*each)
    ]:
        for start in range(0, len(labels), 3):
            console.print()
            some = ([row[0], *row[1 + start : 4 + start]] for row in parameters)
            console.show(table(["column", *labels[start : start + 3]], some))
    telling = {label: words for label, words in data["telling_words"].items() if words}
    if len(telling) > 3:
        console.print(heading("Most telling words"))
        console.show(
            facts((label, ", ".join(w["word"] for w in own)) for label, own in telling.items())
        )
        return
    for label, words in telling.items():
        console.print()
        cells = (
            [w["word"], f"{w['documents']:,}", f"{w['elsewhere']:,}", f"{w['log_ratio']:+.2f}"]
            for w in words
        )
        console.show(
            table([f"most telling of {label}", "seen in", "elsewhere", "log ratio"], cells)
        )


def draw_words(console: Terminal, data: Data) -> None:
    for word, seen in data["words"].items():
        rows = [
            [
                label,
                f"{count:,}",
                f"{data['documents'][label]:,}",
                f"{count / data['documents'][label]:.2%}",
            ]
            for label, count in sorted(
                seen.items(), key=lambda item: -item[1] / data["documents"][item[0]]
            )
            if count or len(seen) <= 5
        ]
        if any(seen.values()):
            console.show(table([word, "seen in", "of", "share"], rows))
        else:
            console.print(Text(printable(f"{word}: not in the model")))
        console.print()


def draw_evaluation(console: Terminal, data: Data) -> None:
    read = [("Read", _table_in_words(layout)) for layout in data["tables"]]
    console.show(facts([*read, *say.evaluation_facts(data)]))
    console.print()
    console.show(table(*say.class_rows(data)))
    labels = list(data["confusion"])
    widths = [max(cell_len(label), 6) + 2 for label in labels]
    if sum(widths) + max(*widths, 20) <= console.width:
        console.print()
        rows = (
            [truth, *(f"{count:,}" for count in row.values())]
            for truth, row in data["confusion"].items()
        )
        console.show(table(["truth \\ predicted", *labels], rows))
    else:
        console.print(heading("Most confused (--html and --format json have the whole matrix)"))
        console.show(table(*say.confused_rows(data), left=2))
    if "comparison" in data:
        console.print(heading("Comparison on the same folds"))
        console.show(table(*say.comparison_rows(data)))
    if "learning_curve" in data:
        console.print(heading("Learning curve"))
        console.show(table(*say.learning_rows(data)))
        console.print(Text(say.learning_sentence(data)))
    if "mistakes" in data:
        console.print(heading("Most confident mistakes" if data["mistakes"] else "No mistakes"))
    for mistake in data.get("mistakes", ()):
        console.print(Text(printable(f"{mistake['id']}: {say.mistake_sentence(mistake)}")))
        words = "  ".join(f"“{word['name']}” {word['value']:+.2f}" for word in mistake["words"])
        console.print(
            Text("  " + printable(mistake["excerpt"]), "dim"), no_wrap=True, overflow="ellipsis"
        )
        console.print(Text(f"  misled by: {printable(words) or 'the prior'}"))
