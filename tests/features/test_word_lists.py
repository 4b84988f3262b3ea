import pytest

import nbcli
from examples import model_of
from nbcli.features.word_lists import stop_words
from support import write


def terms(model, text):
    return {step.name for step in model.explain(text, top=0).steps if step.kind == "term"}


def test_lists_and_files_combine(tmp_path):
    path = write(tmp_path / "stop.txt", "\ufeff# my words\r\nFoo, BAR\r\n\r\n,\r\n")
    assert stop_words(path) == (",", "bar", "foo")
    both = stop_words(f"english,zh,{path}")
    assert {"the", "的", "foo"} < set(both)
    assert {"not", "不"}.isdisjoint(both)


def test_a_missing_list_names_the_choices():
    with pytest.raises(nbcli.InputError, match=r"french.*english, chinese or a file"):
        stop_words("french")


def test_a_model_keeps_its_word_lists_when_their_files_are_gone(tmp_path):
    stop, words = write(tmp_path / "s", "the\n的\n"), write(tmp_path / "w", "刷单返利 9000 n\n")
    texts = ["the 刷单返利的 prize prize", "the 会议 the 的"]
    model = model_of(texts, ["spam", "ham"], variant="multinomial", stopwords=stop, user_dict=words)
    model.save(tmp_path / "model.npz")
    stop.unlink()
    words.unlink()
    loaded = nbcli.load(tmp_path / "model.npz")
    assert terms(loaded, "The 刷单返利的 prize") == {"刷单返利", "prize"}
    assert loaded.predict(texts) == model.predict(texts)
    assert "刷单返利" not in terms(
        model_of(texts, ["spam", "ham"], variant="multinomial"), texts[0]
    )
