import codecs

import pytest

from gistner import InputError
from gistner_plugins.formats.files import read_documents
from gistner_plugins.formats.labels import parse_labels

TEXT = "A café pump.\nIts iron\nvalve is 5% tin.\n"
LINES = [
    "T1\tProduct 7 11\tpump",
    "T2\tProduct 17 21;22 27\tiron valve",
    "R1\tPart Arg1:T2 Arg2:T1",
    "#1\tAnnotatorNotes T1\tcheck",
    "T3\tMaterial 31 37\t5 % tin",
]
EXPECTED = [("pump", "Product"), ("iron\nvalve", "Product"), ("5% tin", "Material")]


def read(folder, lines=LINES, text=TEXT, save=str.encode, encoding="utf-8"):
    (folder / "a.txt").write_bytes(save(text))
    (folder / "a.ann").write_bytes(save("\n".join(lines) + "\n"))
    (item,) = read_documents([folder], encoding=encoding)
    return item


@pytest.mark.parametrize(
    ("save", "encoding"),
    [
        (str.encode, "utf-8"),
        (lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), "utf-8"),
        (lambda text: text.encode("utf-16"), "utf-16"),
        (lambda text: text.encode("cp1252"), "cp1252"),
    ],
)
def test_the_text_is_the_body_however_it_was_saved(tmp_path, save, encoding):
    document = read(tmp_path, save=save, encoding=encoding)
    assert (document.id, document.title, document.body, document.untitled) == ("a", "", TEXT, True)
    assert [(entity.text, entity.label) for entity in document.entities] == EXPECTED


@pytest.mark.parametrize("text", [TEXT, TEXT.replace("\n", "\r\n")])
def test_offsets_that_count_carriage_returns(tmp_path, text):
    (entity,) = read(tmp_path, ["T1\tMaterial 36 39\ttin"], text).entities
    assert (entity.start, entity.text) == (36, "tin")


def test_a_span_beside_its_offsets_or_with_a_gap_is_read_with_a_warning(tmp_path, capsys):
    document = read(tmp_path, ["T1\tProduct 6 10\tpump", "T2\tMaterial 17 21;34 37\tiron tin"])
    assert [entity.text for entity in document.entities] == ["pump", "iron", "tin"]
    warnings = capsys.readouterr().err
    assert "a.ann:1: 'pump' lies beside its offsets" in warnings
    assert "a.ann:2: 'iron tin' has a gap" in warnings


def test_the_remains_of_a_note_are_passed_over(tmp_path, capsys):
    document = read(tmp_path, [*LINES, "tatorNotes R11\tsee page 5", "The note goes on"])
    assert [(entity.text, entity.label) for entity in document.entities] == EXPECTED
    assert "a.ann:6: this line is no annotation" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T4\tProduct 0 4\tvalve", "a.ann:6: 'valve' is not the text at 0, which reads 'A ca'"),
        ("T4\tProduct 900 905\tvalve", "a.ann:6: 'valve' is not the text at 900"),
        ("T4\tProduct seven\tvalve", "a.ann:6: expected an id, a type"),
        ("4\tProduct 7 11\tpump", "a.ann:6: expected an id, a type"),
    ],
)
def test_a_bad_line_is_located(tmp_path, line, message):
    assert message in str(read(tmp_path, [*LINES, line]))


def test_a_wrong_encoding_or_a_missing_text_is_named(tmp_path):
    assert "a.txt: this is not utf-8 text" in str(read(tmp_path, save=lambda text: text.encode("cp1252")))
    (tmp_path / "a.txt").unlink()
    assert "a.txt is missing" in str(*read_documents([tmp_path]))


def test_a_folder_says_what_it_leaves_out(tmp_path, capsys):
    with pytest.raises(InputError, match="no file in this folder"):
        read_documents([tmp_path])
    for name in ("b.txt", "._a.ann"):
        (tmp_path / name).write_text("x")
    read(tmp_path)
    assert "left out 1 of its files, such as b.txt" in capsys.readouterr().err


def test_lists_of_labels():
    assert parse_labels("Function = Method, Material,") == {"Function": "Method", "Material": "Material"}
    for wrong in ("A=", "=B", "A=B=C", "A=B,A=C"):
        with pytest.raises(InputError, match="Cannot read"):
            parse_labels(wrong)
