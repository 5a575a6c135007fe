"""The ready-made patent model, on the kinds of text that real patents hold."""

import re

import pytest

import gistner
from support import ROOT, cli, records


@pytest.fixture(scope="module")
def en_patent():
    return gistner.load("en-patent")


def found(result):
    return [(entity.text, entity.label) for entity in result.entities]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("The shield is made of Al2O3.", [("shield", "Product"), ("Al2O3", "Material")]),
        ("FIG. 3 shows the magnetic head 20.", [("magnetic head", "Product")]),
        (
            "12. The slider of claim 11, further comprising a coil.",
            [("slider", "Product"), ("coil", "Product")],
        ),
        ("BRIEF DESCRIPTION OF THE DRAWINGS\n\nDetailed Description", []),
        ("MAGNETIC HEAD WITH A COIL", [("MAGNETIC HEAD", "Product"), ("COIL", "Product")]),
        ("The substrate is shaped by etching.", [("substrate", "Product"), ("etching", "Method")]),
    ],
)
def test_the_manner_of_descriptions_and_claims(en_patent, body, expected):
    assert found(en_patent.tag(body=body, whole=True)) == expected


def test_its_scores_are_calibrated(en_patent):
    assert en_patent.manifest.calibration != gistner.Calibration()


def test_the_documented_command_finds_what_it_shows():
    page = (ROOT / "docs/patents.md").read_text("utf-8")
    arguments, shown = re.search(r"gistner (tag [^\n]*)\n```\s+```text\n(.*?)```", page, re.DOTALL).groups()
    (result,) = records(cli(*arguments.split(), cwd=ROOT).stdout)
    entities = [(entity["text"], entity["label"]) for entity in result["entities"]]
    assert entities == re.findall(r"\[([^]]+) (\w+)\]", shown)
