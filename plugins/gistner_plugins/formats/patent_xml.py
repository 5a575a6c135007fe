"""Patent XML: one document, a weekly file of many written one after another, or a zip of either."""

import codecs
import re
import zipfile
import zlib
from collections.abc import Iterator
from html.entities import html5
from pathlib import PurePosixPath
from typing import IO, Any
from xml.parsers import expat

from gistner import Document, Format, InputError
from gistner_plugins.formats.patent import ROOTS, Patent

_BLOCK = 2**20
_DECLARATION = b"<?xml "
_at_declarations = re.compile(rb"<\?xml\s").split
_COMPANIONS = ("sequence-cwu", "us-sequence-listing")  # weekly files hold these between the patents


class PatentXml(Format):
    suffixes = (".xml", ".zip")

    def read(self, stream: IO[bytes], name: str, encoding: str) -> Iterator[Document | InputError]:
        return (_read_zip if name.lower().endswith(".zip") else _read_xml)(stream, name, encoding)


def _read_zip(stream: IO[bytes], name: str, encoding: str) -> Iterator[Document | InputError]:
    try:
        archive = zipfile.ZipFile(stream)
    except zipfile.BadZipFile:
        raise InputError("this is not a whole zip file. Was its download cut short?", name) from None
    members = [member for member in archive.namelist() if _holds_patents(PurePosixPath(member.lower()).name)]
    if not members:
        raise InputError("this zip holds no .xml file. Only patent XML is read from zips", name)
    for member in members:
        try:
            with archive.open(member) as unzipped:
                yield from _read_xml(unzipped, f"{name}/{member}", encoding)
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
            yield InputError(f"cannot unzip this ({error})", f"{name}/{member}")


def _holds_patents(name: str) -> bool:
    """The EPO adds a table of contents to its zips, and macOS hidden twins."""
    return name.endswith(".xml") and name != "toc.xml" and not name.startswith(".")


def _read_xml(stream: IO[bytes], name: str, encoding: str) -> Iterator[Document | InputError]:
    recoded = codecs.lookup(encoding).name != "utf-8"
    source = codecs.EncodedFile(stream, "utf-8", encoding) if recoded else stream
    line, is_blank = 1, True
    parser = _Parser(name, line, recoded)
    try:
        for begins, piece in _pieces(source):
            if begins:
                yield from parser.feed(b"", final=True)
                parser = _Parser(name, line, recoded)
            yield from parser.feed(piece)
            line, is_blank = line + piece.count(b"\n"), is_blank and not piece.strip()
    except UnicodeError:
        raise InputError(f"this is not {encoding} text. XML names its own encoding", name) from None
    if is_blank:
        yield InputError("this file is empty", name)
    yield from parser.feed(b"", final=True)


def _pieces(stream: Any) -> Iterator[tuple[bool, bytes]]:
    """The stream's bytes, cut before each XML declaration, and whether a piece begins with one."""
    held = b""
    while block := stream.read(_BLOCK):
        *pieces, last = _at_declarations(held + block)
        # A declaration, and a BOM before it, may straddle two blocks.
        last, held = last[:-8], last[-8:]
        for index, piece in enumerate([*(piece.removesuffix(codecs.BOM_UTF8) for piece in pieces), last]):
            yield index > 0, _DECLARATION * (index > 0) + piece
    yield False, held


class _Parser:
    """Parses one XML document. Expat opens no file and no address by itself, and is never asked to."""

    def __init__(self, name: str, first_line: int, recoded: bool) -> None:
        self._name, self._first_line = name, first_line
        self._patent: Patent | None = None
        self._done: list[Document | InputError] = []
        self._root = ""
        self._has_begun = self._has_failed = self._has_patents = False
        self._expat = expat.ParserCreate("utf-8" if recoded else None)
        self._expat.buffer_text = True
        self._expat.StartElementHandler, self._expat.EndElementHandler = self._start, self._end
        self._expat.CharacterDataHandler = self._text
        self._expat.SkippedEntityHandler = self._named_character
        self._expat.ExternalEntityRefHandler = self._external_entity

    def feed(self, data: bytes, final: bool = False) -> list[Document | InputError]:
        self._has_begun = self._has_begun or bool(data.strip())
        if self._has_begun and not self._has_failed:
            try:
                self._parse(data, final)
            except InputError as error:
                error.document_id = self._patent.number if self._patent else ""
                self._done.append(error)
                self._has_failed = True
        done, self._done = self._done, []
        if final:
            del self._expat  # it refers back to this parser, and its buffers would wait for a collection
        return done

    def _parse(self, data: bytes, final: bool) -> None:
        try:
            self._expat.Parse(data, final)
        except expat.ExpatError as error:
            cause = "it ends too early" if final else expat.ErrorString(error.code)
            raise InputError(f"broken XML at column {error.offset + 1}: {cause}", self._place) from None
        except (ValueError, LookupError) as error:
            raise InputError(f"{error}. Name the encoding with --encoding", self._place) from None
        if final and not self._has_patents and self._root not in _COMPANIONS:
            known = ", ".join(sorted(ROOTS))
            place = f"{self._name}:{self._first_line}"
            raise InputError(f"<{self._root}> is not a patent that gistner reads. It reads: {known}", place)

    @property
    def _place(self) -> str:
        return f"{self._name}:{self._first_line + self._expat.CurrentLineNumber - 1}"

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if self._patent:
            self._patent.start(tag, attributes)
            return
        self._root = self._root or tag
        if tag in ROOTS:
            self._patent, self._has_patents = Patent(attributes, self._place), True

    def _text(self, data: str) -> None:
        if self._patent:
            self._patent.text(data)

    def _end(self, tag: str) -> None:
        if self._patent and self._patent.path:
            self._patent.end()
        elif self._patent:
            try:
                self._done.append(self._patent.document())
            except InputError as error:
                self._done.append(error)
            self._patent = None

    def _named_character(self, name: str, is_parameter: bool) -> None:
        """The offices' DTDs name characters as HTML does."""
        if not is_parameter:
            if f"{name};" not in html5:
                raise InputError(f"&{name}; is defined in a DTD, and DTDs are never loaded", self._place)
            self._text(html5[f"{name};"])

    def _external_entity(self, *_: str | None) -> int:
        raise InputError("this refers to an external entity, and those are never loaded", self._place)
