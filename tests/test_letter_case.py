import pytest

from gistner import Document
from gistner_plugins.commands.listings import models
from gistner_plugins.language.recasing import Recaser
from gistner_plugins.selectors.case import CaseSelector
from support import awkward_documents, context

# Ids rise with rarity, as in a cased BERT's vocabulary.
VOCABULARY = {"new": 100, "New": 110, "police": 200, "York": 300, "visits": 400, "UK": 500, "Paris": 600}
VOCABULARY |= {"jobs": 700, "white": 800, "Police": 900, "find": 950, "cash": 990, "South": 130, "south": 160}


def selected(title, body):
    return [body[start:end] for start, end in CaseSelector(None, context()).select(Document(title, body))]


def restored(title, body=""):
    recaser = Recaser(lambda word: [VOCABULARY[word]] if word in VOCABULARY else [1, 2])
    return recaser.restore(title, selected(title, body))


@pytest.mark.parametrize("case", [str, str.upper, str.title, str.lower])
@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Quill sues eBay over McBride's book", "On Monday Quill said eBay had sold a book by McBride."),
        ("Cash for Bank of Calder soars", "One bank, a rival bank, asked the Bank of Calder."),
        ("Tobin thanks police", "Police came quickly, said Tobin."),
        ("Tobin praises Mr. Jobs", "Tobin spoke warmly of Mr. Jobs."),
        ("Tobin leaves White House", "White House staff said that Tobin had gone."),
        ("Storm hits Paris", "PARIS - A storm struck today."),
        ("Storm hits harbour", "Storm Hits Harbour\nA storm struck the harbour today."),
        ("Tobin quits WHO", "Tobin, who led the WHO and who liked it, has left."),
        ("Tobin visits U.S. and UK", "Tobin's trip began today."),
        ("Calder police visits Paris", "Officers of the Harbour Police left Calder for Paris."),
        ("Tobin meets White", "On Monday Tobin met Ilse White."),
        ("Tobin visits new Paris depot", "Today Tobin saw a depot in Paris."),
        ("Tobin visits US", "They left us, said Tobin."),
        ("Tobin visits South York", "Today Tobin left."),
        ("Quill visits New York", ""),
        ("Police find new jobs for Tobin", ""),
    ],
)
def test_every_case_comes_back_to_the_printed_one(title, body, case):
    assert restored(case(title), body) == title


def test_a_headline_in_sentence_case_is_left_alone_whatever_the_body_says():
    assert restored("Apple buys Shell", "She ate an apple and found a shell.") == "Apple buys Shell"


def test_the_gist_is_the_places_that_gave_the_case():
    body = "Calder is small. We like to calder things. The mayor of East Calder met us. So did Calder folk."
    assert selected("EAST CALDER FLOODED", body) == ["mayor of East Calder met us"]


def test_only_the_case_changes():
    for document in awkward_documents(200):
        for title in (document["title"], document["title"].upper()):
            result = restored(title, document["body"])
            assert len(result) == len(title)
            assert all(a == b or b.isalpha() for a, b in zip(result, title, strict=True))


def test_en_news_is_listed_without_being_fetched(capsys, monkeypatch, tmp_path):
    monkeypatch.setenv("GISTNER_CACHE", str(tmp_path / "cache"))
    models()
    assert "dslim/bert-base-NER" in capsys.readouterr().out
    assert not (tmp_path / "cache").exists()
