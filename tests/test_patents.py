"""Invented patents, in the shapes that the offices publish."""

import codecs
import io
import tracemalloc
import zipfile

import pytest

from gistner import InputError
from gistner_plugins.formats import patent_xml
from gistner_plugins.formats.files import read_documents
from support import ROOT

GRANT = (ROOT / "examples/patent.xml").read_text("utf-8")
EPO = """<?xml version="1.0" encoding="UTF-8"?><ep-patent-document lang="de" country="EP"
doc-number="0000001" kind="B1"><SDOBI>
<B500><B540><B541>de</B541><B542>PUMPE</B542><B541>en</B541><B542>PUMP</B542></B540></B500>
</SDOBI><description lang="de"><p>Eine Pumpe.</p></description>
<claims lang="de"><claim num="0001"><claim-text>Pumpe aus Stahl.</claim-text></claim></claims>
<claims lang="en"><claim num="0001"><claim-text>A steel pump.</claim-text></claim></claims>
<ep-reference-list><p>Cited works</p></ep-reference-list></ep-patent-document>"""
ST36 = """<patent-document lang="en"><bibliographic-data><publication-reference><document-id>
<country>WO</country><doc-number>7</doc-number><kind>A1</kind></document-id>
</publication-reference>
<invention-title lang="fr">VANNE</invention-title><invention-title lang="en"> VALVE
</invention-title></bibliographic-data><abstract lang="fr"><p>Une vanne.</p></abstract>
<abstract><p>A brass
  valve.</p></abstract><description><invention-title>VALVE</invention-title><p>It has:<ol><li>a seat</li>
<li>a stem<br/>of iron</li></ol></p></description>
<claims><claim><claim-text>A valve.</claim-text></claim>
<claim><claim-text>A tap.</claim-text></claim></claims>
</patent-document>"""


def read(data, name="in.xml", encoding="utf-8"):
    return list(
        patent_xml.PatentXml().read(
            io.BytesIO(data.encode() if isinstance(data, str) else data), name, encoding
        )
    )


def parts(document):
    return [(s.name, s.number, document.body[s.start : s.end]) for s in document.sections]


def numbered(number):
    return GRANT.replace("00000001", f"{number:08}")


def test_a_grant_keeps_its_prose_and_nothing_else():
    (document,) = read(GRANT)
    assert (document.id, document.title) == ("US00000001B2", "Magnetic head with a protective layer")
    assert document.metadata == {"publication_number": "US00000001B2", "language": "en"}
    assert parts(document) == [
        ("abstract", None, "A magnetic head has a pole tip under a protective layer of silicon nitride."),
        (
            "description",
            None,
            "DETAILED DESCRIPTION\n\nFIG. 1 shows the slider 10. A film of Al2O3 is formed by sputtering.",
        ),
        ("claims", 1, "1. A magnetic head comprising: a pole tip; and a protective layer."),
        ("claims", 2, "2. The magnetic head of claim 1, wherein the pole tip is made of permalloy."),
    ]


def test_an_epo_document_is_read_in_english_and_says_what_that_leaves_out():
    (document,) = read(EPO)
    assert (document.id, document.title, parts(document)) == (
        "EP0000001B1",
        "PUMP",
        [("claims", 1, "A steel pump.")],
    )
    assert document.metadata["left_out"] == {"description": "de"}


def test_a_document_with_no_english_is_read_in_its_own_language():
    (document,) = read(EPO.replace('<claims lang="en"', '<claims lang="fr"'))
    assert (document.body, document.metadata["language"]) == ("Eine Pumpe.\n\nPumpe aus Stahl.", "de")


def test_st36():
    (document,) = read(ST36)
    assert (document.id, document.title) == ("WO7A1", "VALVE")
    assert parts(document) == [
        ("abstract", None, "A brass valve."),
        ("description", None, "It has:\n\na seat\n\na stem of iron"),
        ("claims", 1, "A valve."),
        ("claims", 2, "A tap."),
    ]


@pytest.mark.parametrize("block", [1, 7, 100, 2**20])
@pytest.mark.parametrize("joint", ["", "\r\n", "\ufeff"])
def test_a_weekly_file_is_divided_wherever_its_blocks_end(monkeypatch, block, joint):
    monkeypatch.setattr(patent_xml, "_BLOCK", block)
    listing = '<?xml version="1.0"?><sequence-cwu><table>ACGT</table></sequence-cwu>'
    assert read(joint + joint.join([numbered(1), listing, EPO, numbered(2)])) == [
        *read(numbered(1)),
        *read(EPO),
        *read(numbered(2)),
    ]


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        (GRANT.replace("UTF-8", "UTF-16").encode("utf-16"), "utf-8"),
        (GRANT.encode("utf-16"), "utf-16"),
        (codecs.BOM_UTF8 + GRANT.replace("\n", "\r\n").encode(), "utf-8"),
        (f"<patents>{GRANT[GRANT.index('<us-patent-grant') :]}</patents>", "utf-8"),
    ],
    ids=["declared", "named", "windows", "wrapped"],
)
def test_other_ways_of_saving_change_nothing(data, encoding):
    assert read(data, encoding=encoding) == read(GRANT)


@pytest.mark.parametrize(
    ("broken", "message"),
    [
        (numbered(2)[:-200] + "\n", "it ends too early"),
        (numbered(2).replace("</abstract>", "</p>"), "mismatched tag"),
        (numbered(2).replace("slider", "sli\udcffder"), "not well-formed"),
        (numbered(2).replace("slider", "&house;"), "&house; is defined in a DTD"),
        (numbered(2).replace("slider", "a " * 1_100_000), "the limit is 2,000,000"),
    ],
    ids=["cut", "tags", "bytes", "entity", "long"],
)
def test_a_broken_document_is_reported_and_the_rest_go_on(broken, message):
    first, error, last = read((numbered(1) + broken + numbered(3)).encode(errors="surrogateescape"))
    assert (first.id, error.document_id, last.id) == ("US00000001B2", "US00000002B2", "US00000003B2")
    assert message in str(error)
    lines = GRANT.count("\n")
    assert lines < int(str(error).split(":")[1]) <= 2 * lines + 1


def test_other_xml_and_an_empty_file_are_named():
    assert str(*read("\n")) == "in.xml: this file is empty"
    assert "in.xml:1: <PATDOC> is not a patent that gistner reads" in str(*read("<PATDOC><p>x</p></PATDOC>"))


def test_no_dtd_or_external_entity_is_ever_loaded(tmp_path):
    (tmp_path / "note.txt").write_text("private")
    (tmp_path / "own.dtd").write_text('<!ENTITY note "private">')
    note, dtd = ((tmp_path / name).as_uri() for name in ("note.txt", "own.dtd"))
    for declaration in (
        f'SYSTEM "{dtd}"',
        f'[<!ENTITY note SYSTEM "{note}">]',
        f'[<!ENTITY % p SYSTEM "{dtd}">%p;]',
    ):
        (error,) = read(f"<!DOCTYPE patent-document {declaration}>" + ST36.replace("brass", "&note;"))
        assert "never loaded" in str(error)
        assert "private" not in str(error)


def test_entities_that_multiply_are_refused():
    levels = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    (error,) = read(
        f'<!DOCTYPE patent-document [<!ENTITY e0 "{"a" * 99}">{levels}]>' + ST36.replace("brass", "&e9;")
    )
    assert isinstance(error, InputError)


def test_named_characters_need_no_dtd():
    assert "the 5 μm slider" in read(GRANT.replace("slider", "5 &mu;m slider"))[0].body


def test_zips(tmp_path):
    with zipfile.ZipFile(tmp_path / "week.ZIP", "w", zipfile.ZIP_DEFLATED) as archive:
        members = {"a/1.XML": numbered(1) + numbered(2), "TOC.xml": "<toc/>", "a/1.tif": "", "2.xml": EPO}
        for name, text in members.items():
            archive.writestr(name, text)
    (tmp_path / "cut.zip").write_bytes((tmp_path / "week.ZIP").read_bytes()[:300])
    error, *documents = read_documents([tmp_path])
    assert "cut.zip: this is not a whole zip file" in str(error)
    assert [document.id for document in documents] == ["US00000001B2", "US00000002B2", "EP0000001B1"]
    assert documents[2].place.endswith("week.ZIP/2.xml:1")


def test_memory_grows_with_neither_the_file_nor_a_table(tmp_path):
    with (tmp_path / "week.xml").open("w", encoding="utf-8") as stream:
        stream.write(GRANT.replace("<entry>", "<entry>" + "1.5 " * 5_000_000))
        stream.write(GRANT.replace("slider", "x" * 100_000) * 200)
    tracemalloc.start()
    count = sum(not isinstance(item, InputError) for item in read_documents([tmp_path / "week.xml"]))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 15e6) == (201, True)
