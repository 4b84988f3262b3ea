"""One run of sort, in the test's own process."""

import tiny_encoder
from nbcli.features.encoder.encoder import Encoder
from nbcli.labelling.pool import label_row
from nbcli.parallel.batches import LOCAL
from nbcli.sorting.rows import rows_of
from nbcli.sorting.run import Job, SortRun
from nbcli.sources.document import Document
from nbcli.training.requested_settings import request_of


def test_a_later_run_with_meaning_embeds_no_row_again(tmp_path, monkeypatch):
    request = request_of({"encoder": str(tiny_encoder.save(tmp_path / "encoder"))})
    job = Job(str(tmp_path / "sorted.csv"), request, {}, "", label_row)
    topics = [("free prize", "spam"), ("lunch meeting", "ham")] * 15
    source = [
        Document(str(n), f"{t} {n}", x if n < 20 else None) for n, (t, x) in enumerate(topics)
    ]

    def reasons():
        run = SortRun(job, rows_of(source, None), LOCAL)
        run.judge(LOCAL)
        return [row.reasons for row in run.rows[20:]]

    first, seen, shares = reasons(), [], Encoder.shares
    monkeypatch.setattr(Encoder, "shares", lambda *given: seen.extend(given[1]) or shares(*given))
    assert reasons() == first and all(first) and not seen
