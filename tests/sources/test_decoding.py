import pytest

from nbcli.errors import InputError
from nbcli.sources.decoding import codec_for

SENTENCES = [
    ("utf-8", "Ein schönes Café, 一杯咖啡"),
    ("gbk", "明天下午三点在会议室讨论预算"),
    ("big5", "明天下午三點在會議室討論預算"),
    ("cp932", "明日の午後に会議室でお会いしましょう"),
    ("euc_jp", "明日の午後に会議室でお会いしましょう"),
    ("cp949", "내일 오후에 회의실에서 만나요"),
    ("cp1251", "Встреча перенесена на завтра"),
    ("cp1252", "You have won £500 and a trip to the café"),
    ("cp1252", "Only £20 for a naïve café owner"),
    ("cp1250", "Spotkanie zostało przełożone na środę, proszę przyjść wcześniej"),
    ("iso8859-2", "Spotkanie zostało przełożone na środę, proszę przyjść wcześniej"),
    ("koi8-r", "Встреча перенесена на завтра"),
    ("iso2022_jp", "明日の午後に会議室でお会いしましょう"),
    ("cp1253", "Η συνάντηση μεταφέρθηκε για αύριο"),
    ("cp1254", "Toplantı yarın öğleden sonraya alındı"),
    ("cp1255", "הפגישה נדחתה למחר בבוקר"),
    ("cp1256", "تم تأجيل الاجتماع إلى الغد"),
    ("cp874", "การประชุมเลื่อนไปเป็นวันพรุ่งนี้"),
]


@pytest.mark.parametrize(("codec", "sentence"), SENTENCES)
def test_a_text_file_needs_no_declared_encoding(read, codec, sentence):
    assert read(sentence.encode(codec))[0].text == sentence


@pytest.mark.parametrize("ascii_rows", [300, 3_000])
@pytest.mark.parametrize(("codec", "sentence"), SENTENCES)
def test_the_first_accent_may_come_late(labelled, codec, sentence, ascii_rows):
    table = "label,text\n" + f"ham,{'see you soon ' * 8}\n" * ascii_rows + f'spam,"{sentence}"\n'
    assert labelled(table.encode(codec))[-1] == ("spam", sentence)


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_with_and_without_a_mark(read, labelled, codec):
    assert read("lunch at noon, 午饭".encode(codec))[0].text == "lunch at noon, 午饭"
    assert labelled("label,text\nham,lunch 午饭\n".encode(codec)) == [("ham", "lunch 午饭")]


@pytest.mark.parametrize("codec", ["utf-8", "cp1252"])
@pytest.mark.parametrize("start", ["BMW", "MZ", "ID3", "OTTO"])
def test_text_may_start_like_a_binary_format(read, start, codec):
    sentence = f"{start} verkauft schöne Räder für wenig Geld"
    assert read(sentence.encode(codec))[0].text == sentence
    assert read(sentence.encode(codec), lines=True)[0].text == sentence


def test_a_binary_file_is_an_error(read):
    (document,) = read(b"\x89PNG\r\n\x1a\n" + bytes(range(256)))
    assert "is not text" in document.error and "--encoding" in document.error


def test_a_doubtful_encoding_is_named_for_a_file_but_not_for_a_mail(read):
    data, warnings = "Встреча перенесена на завтра".encode("cp855"), []
    read(data, lines=True, warn=warnings.append)
    for said in (read(data)[0].note, *warnings):
        assert "assumed the encoding" in said and "--encoding" in said
    assert len(warnings) == 1
    assert read(b"From: a@example.org\n\n" + data)[0].note is None
    assert read("Встреча перенесена на завтра".encode("cp1251"))[0].note is None


@pytest.mark.parametrize("saved_as", ["cp1257", "utf-8"])
def test_a_page_names_its_charset_unless_it_was_saved_as_utf8(read, saved_as):
    page = "<meta charset=windows-1257>ačiū".encode(saved_as)
    assert read(page, "page.html")[0].text.strip() == "ačiū"


def test_a_named_encoding_wins(read):
    assert read("Łódź".encode("cp1250"), encoding="cp1250")[0].text == "Łódź"


@pytest.mark.parametrize("codec", ["utf-8", "gbk"])
def test_bytes_that_do_not_fit_are_reported_once(labelled, codec):
    warnings = []
    table = "label,text\nham,午饭\n".encode(codec) + b"spam,a\xff b\n" * 2
    rows = labelled(table, encoding=codec, warn=warnings.append)
    assert rows == [("ham", "午饭"), ("spam", "a\ufffd b"), ("spam", "a\ufffd b")]
    assert len(warnings) == 1 and "table.csv" in warnings[0] and "--encoding" in warnings[0]


def test_a_binary_table_is_refused(labelled):
    with pytest.raises(InputError, match="is not text"):
        labelled(b"\x7fELF" + bytes(range(256)))


@pytest.mark.parametrize(
    ("label", "codec"),
    [("GB2312", "gb18030"), ("latin1", "cp1252"), ("us-ascii", None), ("nonsense", None)],
)
def test_charset_labels(label, codec):
    assert codec_for(label) == codec
