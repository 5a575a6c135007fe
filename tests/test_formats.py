import io
import json
from dataclasses import replace

import pytest

from gistner import Document, Entity, InputError, Result, Section
from gistner_plugins.formats.files import format_of, read_documents

GOOD = '{"id": "007", "title": "云州下雨", "body": "甲\u2028乙"}'
PUBTATOR = (
    "11|t|Zorin causes rash.\n11|a|A rash | after zorin.\n"
    "11\t0\t5\tZorin\tChemical\tD1\n11\t21\t25\trash\tDisease\n11\tCID\tD1\tD2\n\n12|t|No abstract\n"
)


@pytest.fixture
def read(tmp_path):
    def read(content, name="in.jsonl", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_documents([tmp_path / name], **options))

    return read


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        f"\ufeff{GOOD}\r\n\r\n",
        f"\n  {GOOD}  \r",
        GOOD.replace("title", "Title").replace("body", "content"),
        GOOD.replace("title", "标题").replace("body", "正文"),
        json.dumps(json.loads(GOOD)),
    ],
)
def test_json_lines_as_people_save_them(read, content):
    assert read(content) == [Document("云州下雨", "甲\u2028乙", "007")]


@pytest.mark.parametrize("encoding", ["gb18030", "utf-16"])
def test_another_encoding_is_named_not_guessed(read, encoding):
    (error,) = read(GOOD.encode(encoding))
    assert "in.jsonl:1: this is not utf-8 text. Name its encoding with --encoding" in str(error)
    assert read(GOOD.encode(encoding), encoding=encoding) == read(GOOD)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"title": "云州', "broken JSON at column 11"),
        ("[" * 100_000, "broken JSON"),
        ('["云州"]', "each line must be one JSON object"),
        ('{"name": "云州"}', 'no title. Add a "title" field (fields found: name)'),
        ('{"title": 7}', "the title must be a string, not int"),
        ('{"title": "云", "body": ["甲"]}', "the body must be a string, not list"),
        ('{"title": "\\ud83d"}', "the title has half of a surrogate pair"),
        ('{"title": "云", "entities": [[0, 1, "LOC"]]}', '"entities" must be a list of objects'),
        (
            '{"title": "云", "entities": [{"start": 0, "end": 2, "label": "LOC"}]}',
            "the entity at 0..2 lies outside",
        ),
        (
            '{"title": "云", "entities": [{"start": 0, "end": 0, "label": "LOC"}]}',
            "the entity at 0..0 is empty",
        ),
        ('{"title": "云", "entities": [{"start": "0", "end": 1}]}', "every entity needs whole numbers"),
        (
            '{"title": "云", "entities": [{"start": 0, "end": 1}]}',
            'the entity at 0..1 needs a string as its "label"',
        ),
        (
            '{"title": "云", "entities": [{"start": 0, "end": 1, "text": "州"}]}',
            "the entity '州' does not match",
        ),
        (
            '{"title": "云", "sections": [{"start": 0, "end": 1}]}',
            "the section at 0..1 lies outside the body",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_line_is_located_and_the_rest_is_read(read, line, message):
    before, error, after = read(f"{GOOD}\n\n{line}\n{GOOD}\n")
    assert f"in.jsonl:3: {message}" in str(error)
    assert before == after == read(GOOD)[0]


def test_indented_json_gets_one_message(read):
    (error,) = read(json.dumps([json.loads(GOOD)], indent=2))
    assert "one object a line" in str(error)


def test_pubtator(read):
    first, second = read(PUBTATOR, "Set.PubTator.txt")
    assert (first.id, first.title, first.body) == ("11", "Zorin causes rash.", "A rash | after zorin.")
    assert first.entities == (Entity(0, 5, "Zorin", "Chemical"), Entity(2, 6, "rash", "Disease", "body"))
    assert second == Document("No abstract", id="12", entities=())
    for variant in (PUBTATOR.replace("\n\n", "\n"), "\ufeff" + PUBTATOR.replace("\n", "\r\n")):
        assert read(variant, "x.txt", format_name="pubtator") == [first, second]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("21\t25", "22\t26", ":4: 'rash' is not the text at 22..26"),
        ("21\t25", "91\t95", ":4: 'rash' is not the text at 91..95"),
        ("21\t25", "x\t25", ":4: expected ID, start, end"),
        ("\trash\tDisease", " rash Disease", ":4: expected ID, start, end"),
        ("11|t|Zorin causes rash.\n", "", ":1: no title"),
        ("11\t21", "13\t21", ":4: this line does not belong to 11"),
    ],
)
def test_a_bad_pubtator_document_is_located_and_the_rest_is_read(read, old, new, message):
    error, second = read(PUBTATOR.replace(old, new), "in.pubtator")
    assert f"in.pubtator{message}" in str(error)
    assert second.id == "12"


@pytest.mark.parametrize("name", ["out.jsonl", "out.pubtator"])
def test_what_is_written_reads_back_as_labels(read, tmp_path, name):
    document = read(PUBTATOR, "in.pubtator")[0]
    if name.endswith("jsonl"):
        in_claim = replace(document.entities[1], section="claim", section_number=2)
        document = replace(
            document, sections=(Section("claim", 0, 6, 2),), metadata={"year": 2020}, entities=(in_claim,)
        )
    stream = io.BytesIO()
    format_of(tmp_path / name).load()().write(
        [Result(document, list(document.entities))], stream, with_body=True
    )
    assert read(stream.getvalue(), name) == [document]


def test_an_unknown_suffix_lists_the_formats(read):
    with pytest.raises(InputError, match="--format: brat, jsonl, parquet, patent, pubtator"):
        read(GOOD, "in.dat")
