"""Tagging, training and scoring on whole documents."""

import json
import random

import pytest

import corpus
import gistner
from gistner import Document, Entity, InputError, Section, body_sentences, term_list
from gistner_plugins.training.whole import as_titles
from support import awkward_text, cli, cli_here, records, write_records

BODY = "总理昨天抵达法国\n代表团随后前往德国。他们离开法国。"
PARTS = [Section("abstract", 0, 8), Section("claims", 9, 19, 1), Section("claims", 19, 26, 2)]
DOCUMENT = Document("总理访问印度", BODY, sections=PARTS)


def places(result):
    return [(e.text, e.field, e.start, e.section, e.section_number) for e in result.entities]


def test_each_entity_has_its_offsets_in_the_body_and_its_section(zh_news):
    (result,) = zh_news.tag_many([DOCUMENT], whole=True)
    assert places(result) == [
        ("印度", "title", 4, None, None),
        ("法国", "body", 6, "abstract", None),
        ("德国", "body", 16, "claims", 1),
        ("法国", "body", 23, "claims", 2),
    ]
    for entity, other in ((result.entities[1], 23), (result.entities[3], 6)):
        (piece,) = entity.evidence
        assert piece.start <= other < piece.end
        assert piece.text == BODY[piece.start : piece.end]


@pytest.mark.parametrize(
    ("sections", "starts"),
    [
        ("claims", [16, 23]),
        (" Claim ", [16, 23]),
        (["title", "abstract"], [4, 6]),
        ("title,", [4]),
        ("x", []),
    ],
)
def test_sections_limit_the_tagging(zh_news, sections, starts):
    (result,) = zh_news.tag_many([DOCUMENT], sections=sections)
    assert [entity.start for entity in result.entities] == starts


def test_the_title_is_optional_only_for_whole_documents(zh_news):
    assert [entity.start for entity in zh_news.tag(body=BODY, whole=True).entities] == [6, 16, 23]
    with pytest.raises(InputError, match=r"no title\. .*--whole"):
        zh_news.tag(body=BODY)
    with pytest.raises(InputError, match="does not look Chinese"):
        gistner.load().tag(body="The mayor opened a bridge.", whole=True)


@pytest.mark.parametrize("seed", range(40))
def test_sentences_cover_every_word_once_and_stay_within_their_sections(seed):
    rng = random.Random(seed)
    body = awkward_text(rng, 60) + rng.choice(["", "云" * 4500, "ab, " * 1200]) + awkward_text(rng, 60)
    sections = [Section("s", *sorted(rng.choices(range(len(body) + 1), k=2)), n) for n in range(3)]
    sentences = list(body_sentences(Document("", body, sections=sections)))
    covered = [offset for sentence in sentences for offset in range(sentence.start, sentence.end)]
    assert covered == sorted(set(covered))
    assert set(covered) >= {offset for offset, character in enumerate(body) if character.isalnum()}
    for sentence in sentences:
        assert sentence.end - sentence.start <= 2000
        touched = [s for s in sections if max(s.start, sentence.start) < min(s.end, sentence.end)]
        assert all(s.start <= sentence.start and sentence.end <= s.end for s in touched)
        assert sentence.section in touched or (sentence.section, touched) == (None, [])


def test_a_long_claim_is_divided_at_a_semicolon():
    body = "a head, which reads; " * 150
    assert [body[s.end - 1] for s in body_sentences(Document("", body))] == [";", ";"]


def in_body(body, *texts):
    return [Entity(body.index(t), body.index(t) + len(t), t, "X", "body") for t in texts]


def test_labelled_bodies_become_titles_and_an_entity_keeps_its_sentences_together():
    body = "It is thin. It has Alloy B. Type 2 in it. Iron rusts."
    titles = as_titles([Document("Heads", body, entities=in_body(body, "Alloy B. Type 2", "Iron"))], True)
    assert [
        (t.title, [t.title[e.start : e.end] for e in t.entities if e.field == "title"]) for t in titles
    ] == [
        ("Heads", []),
        ("It is thin.", []),
        ("It has Alloy B. Type 2 in it.", ["Alloy B. Type 2"]),
        ("Iron rusts.", ["Iron"]),
    ]


def test_a_body_with_no_labels_is_learnt_from_only_when_it_has_no_title():
    documents = [Document("Heads", "Iron rusts.", entities=[]), Document("", "It is thin.", entities=[])]
    assert [title.title for title in as_titles(documents, True)] == ["Heads", "It is thin."]


def test_terms_ignore_case_hyphens_and_plurals():
    texts = [
        "Thin-film head",
        "thin film  heads",
        "thin film heads",
        "Co",
        "CO",
        "glass",
        "assemblies",
        "assembly",
    ]
    entities = [Entity(0, 1, text, "AB"[n == 0], "body", "claims", 3 - n % 2) for n, text in enumerate(texts)]
    terms = term_list([*entities, Entity(0, 1, "GLASS", "A")])
    assert [(term.text, term.label, term.count) for term in terms] == [
        ("thin film heads", "A", 3),
        ("glass", "A", 2),
        ("assemblies", "A", 2),
        ("Co", "A", 1),
        ("CO", "A", 1),
    ]
    assert (terms[0].claims, terms[1].sections) == ((2, 3), ("claims", "title"))


def test_the_command_line_tags_whole_documents_and_names_an_unknown_section(tmp_path):
    path = write_records(tmp_path / "in.jsonl", [{"text": BODY}])
    assert "in.jsonl:1: no title" in cli("tag", path).stderr
    (listed,) = records(cli("tag", path, "--whole", "--terms").stdout)
    assert [(term["text"], term["count"]) for term in listed["terms"]] == [("法国", 2), ("德国", 1)]
    assert "no document has the section summary" in cli("tag", path, "--sections", "summary").stderr


def write_brat(folder, seed):
    folder.mkdir()
    titles = [d for d in corpus.documents(240, seed) if "故事" not in d.title]
    for number in range(0, len(titles), 4):
        text, lines = "", []
        for title in titles[number : number + 4]:
            for e in title.entities:
                lines.append(
                    f"T{len(lines)}\t{e.label} {len(text) + e.start} {len(text) + e.end}\t{e.text}\n"
                )
            text += f"{title.title}\n"
        (folder / f"{number}.txt").write_text(text, "utf-8")
        (folder / f"{number}.ann").write_text("".join(lines), "utf-8")
    return folder


def test_from_brat_folders_to_scores_with_labels_kept_and_renamed(tmp_path):
    train, dev, model = write_brat(tmp_path / "train", 1), write_brat(tmp_path / "dev", 2), tmp_path / "model"
    assert "no title" in cli("check", dev).stderr
    assert set(json.loads(cli("check", dev, "--whole", "--json").stdout)[0]["body_labels"]) == {"LOC", "PER"}
    (tmp_path / "words.vec").write_text("visits 1 0\nrain 0 1\n")
    data = ["--train", train, "--dev", dev, "-o", model]
    assert "--whole" in cli_here("train", "conv-windows", *data).stderr
    misspelt = cli("train", "feature-crf", *data, "--labels", "LOK=Place")
    assert "--labels names LOK, but the data has only: LOC, PER" in misspelt.stderr
    settings = ["--set", f"encoder.vectors={tmp_path / 'words.vec'}", "--set", "training.learning_rate=0.03"]
    assert cli_here("train", "feature-crf", *data, "--labels", "LOC=Place", *settings).returncode == 0
    done = cli("evaluate", dev, "--model", model, "--whole", "--labels", "LOC=Place", "--json")
    scores = json.loads(done.stdout)
    assert list(scores["by_label"]) == ["Place"]
    assert scores["micro"]["gold"] > 50
    assert scores["micro"]["f1"] > 0.95
