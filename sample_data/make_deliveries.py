"""Write deliveries.csv, a made-up table with columns of several kinds, beside this script."""

import csv
import random
from pathlib import Path

SEED = 7
ROWS = 240
SPAM_SHARE = 0.42
EMPTY_SHARE = 0.03

HEADER = ["id", "label", "length", "hour", "country", "links", "subject"]
LENGTH = {"spam": (620, 170), "ham": (880, 240)}  # mean, standard deviation
HOUR_PEAKS = {"spam": [(3, 1.5), (22, 1.2)], "ham": [(13, 3.2)]}  # likewise, one pair a peak
COUNTRIES = ["US", "GB", "CN", "DE", "BR", "AU"]
COUNTRY_WEIGHTS = {"spam": [6, 2, 3, 2, 3, 4], "ham": [4, 6, 4, 4, 1, 1]}
LINK_WEIGHTS = {"spam": [2, 4, 5, 4, 3, 2], "ham": [9, 6, 3, 1, 1, 0]}  # for 0 to 5 links
SHARED_WORDS = "your new today update order account please reminder free urgent invoice delivery"
OWN_WORDS = {
    "spam": "prize winner claim cash offer bonus loan verify cheap exclusive",
    "ham": "meeting report lunch agenda notes project draft schedule family weekend",
}


def make_row(rng: random.Random, row_id: int) -> list[int | str]:
    """Draw a label, then each column given that label."""
    label = "spam" if rng.random() < SPAM_SHARE else "ham"
    length = max(40, round(rng.gauss(*LENGTH[label])))
    hour = round(rng.gauss(*rng.choice(HOUR_PEAKS[label]))) % 24
    country = rng.choices(COUNTRIES, COUNTRY_WEIGHTS[label])[0]
    links = rng.choices(range(6), LINK_WEIGHTS[label])[0]
    words = f"{SHARED_WORDS} {OWN_WORDS[label]}".split()
    return [
        row_id,
        label,
        "" if rng.random() < EMPTY_SHARE else length,
        hour,
        "" if rng.random() < EMPTY_SHARE else country,
        links,
        " ".join(rng.sample(words, rng.randint(4, 8))),
    ]


def main() -> None:
    """Write the table."""
    rng = random.Random(SEED)
    path = Path(__file__).with_name("deliveries.csv")
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(HEADER)
        writer.writerows(make_row(rng, row_id) for row_id in range(1, ROWS + 1))


if __name__ == "__main__":
    main()
