"""The limits on how much of one input is read, which keep time and memory bounded."""

MESSAGE_BYTES = 64_000_000
TEXT_CHARACTERS = 10_000_000
ROW_CHARACTERS = 20_000_000
HEADER_FIELDS = 10_000
HEADER_BYTES = 100_000
MIME_DEPTH = 50
MIME_PARTS = 5_000
HTML_TAGS = 200_000
HTML_STEPS = 300_000_000
STYLE_CHARACTERS = 500_000
STYLE_STEPS = 1_000_000
LINKS = 2_000
RTF_BYTES = 2_000_000
SHEET_CELLS = 20_000_000
SHEET_BYTES = 1_000_000_000


def passed(limit: int, unit: str) -> str:
    """Returns the note for a document that was cut short at a limit."""
    return f"read only up to the limit of {limit:,} {unit}"
