import pytest

from support import ARTICLES, cli, records, write_records


def record(title, body, *spans):
    return {
        "title": title,
        "body": body,
        "entities": [{"start": s, "end": e, "label": x} for s, e, x in spans],
    }


def test_statistics_and_overlap(tmp_path):
    train = [
        record("云州今天下雨", "云州市很大", (0, 2, "LOC")),
        record("Tobin in 白沙", "", (0, 5, "PER"), (9, 11, "LOC")),
    ]
    test = [
        record("云州 今天下雨", "晴", (0, 2, "LOC")),
        record("顾青", "云州市很大", (0, 2, "PER")),
        record("顾青", ""),
    ]
    paths = [write_records(tmp_path / name, items) for name, items in (("a.jsonl", train), ("b.jsonl", test))]
    done = cli("check", *paths, "--json")
    ((first, second),) = records(done.stdout)
    assert (done.returncode, done.stderr) == (0, "")
    assert (first["mean_title_characters"], first["mean_title_positions"]) == (8.5, 5)
    assert (first["mean_body_characters"], first["documents_with_a_body"]) == (2.5, 1)
    assert (first["entity_rate"], first["entity_coverage"]) == pytest.approx((5 / 10, 1 / 3))
    assert first["labels"] == {"LOC": 2, "PER": 1}
    assert (second["overlap"], second["repeated_titles"]) == ({"titles": 1, "bodies": 1, "entities": 1}, 1)
    rows = [line.split() for line in cli("check", *paths).stdout.splitlines()]
    assert ["entity", "rate", "50.0%", "40.0%"] in rows
    assert ["label", "LOC", "2", "(67%)", "1", "(50%)"] in rows


def test_every_bad_span_is_located(tmp_path):
    bad = [record("云州", "", (0, 9, "LOC"), (1, 1, "LOC"))] * 25
    awkward = record("Norwick 云州大学", "Calder", (0, 3, "LOC"), (7, 10, "LOC"), (8, 12, "ORG"))
    awkward["entities"].append({"start": 1, "end": 3, "label": "LOC", "field": "body"})
    done = cli("check", write_records(tmp_path / "a.jsonl", [*bad, awkward]))
    assert done.returncode == 1
    assert done.stderr.count("0..9 lies outside the title") == done.stderr.count("1..1 is empty") == 25
    for fault in (
        "'Nor' at 0..3 of the title is part of a word",
        "' 云州' at 7..10 of the title overlaps",
        "' 云州' at 7..10 of the title has white space",
        "'al' at 1..3 of the body is part of a word",
    ):
        assert f"a.jsonl:26: {fault}" in done.stderr


def test_every_bad_mention_of_a_pubtator_document_is_located(tmp_path):
    (tmp_path / "a.pubtator").write_text(
        "1|t|Rats sleep\n1|a|Mice wake\n1\t0\t4\tCats\tX\n1\t11\t14\tMice\tX\n"
    )
    errors = cli("check", tmp_path / "a.pubtator").stderr
    assert "a.pubtator:3: 'Cats' is not" in errors
    assert "a.pubtator:4: 'Mice' is not" in errors


def test_unlabelled_and_empty_files(tmp_path):
    (tmp_path / "empty.jsonl").touch()
    ((articles, empty),) = records(cli("check", ARTICLES, tmp_path / "empty.jsonl", "--json").stdout)
    assert (articles["documents"], articles["labelled_documents"], articles["entity_rate"]) == (5, 0, None)
    assert (empty["documents"], empty["mean_title_characters"]) == (0, None)
    assert cli("check", tmp_path / "empty.jsonl", ARTICLES).returncode == 0
