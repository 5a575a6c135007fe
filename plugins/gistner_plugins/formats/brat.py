"""brat's standoff format. The text file is the body, and there is no title."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from gistner import Document, Format, InputError, Span, as_document
from gistner_plugins.formats.files import warn
from gistner_plugins.formats.lines import check_decoded, decoded, numbered_lines

_text_bound = re.compile(r"T\S*\s+(\S+)\s+(\d{1,9} +\d{1,9}(?:;\d{1,9} +\d{1,9})*)(?:\s+(.*))?").fullmatch
_blank_or_other = re.compile(r"\s*(?:$|[REAMN#*]\S*\s)").match
_like_a_span = re.compile(r"^\s*T\d|\s\d+\s+\d+(?:[;\s]|$)").search
_DRIFT = 3  # how far a span may lie from its stated offsets


class Mention(NamedTuple):
    place: str
    label: str
    fragments: Sequence[Span]
    text: str

    def reads(self, body: str, shift: int = 0) -> str:
        return " ".join(body[start + shift : end + shift] for start, end in self.fragments)


class Brat(Format):
    suffixes = (".ann",)

    def read(self, stream: IO[bytes], name: str, encoding: str) -> Iterator[Document | InputError]:
        annotations, text = (Path(name).with_suffix(suffix) for suffix in (".ann", ".txt"))
        for path in (annotations, text):
            if not path.is_file():
                raise InputError(f"brat needs a .txt and an .ann file, and {path.name} is missing", name)
        with annotations.open("rb") as lines:
            mentions = list(_mentions(numbered_lines(lines, str(annotations), encoding), encoding))
        saved = decoded(text.read_bytes(), str(text), encoding)
        # brat counts a CRLF as two characters, but Git and editors change line ends after the labelling.
        body = max(
            (saved, saved.replace("\r\n", "\n"), re.sub(r"\r?\n", "\r\n", saved)),
            key=lambda body: sum(mention.reads(body) == mention.text for mention in mentions),
        )
        entities, faults, moved = [], [], []
        for mention in mentions:
            try:
                shift = _shift(mention, body)
                entities += _entities(mention, body, shift)
                moved += [mention] * bool(shift)
            except ValueError as fault:
                faults.append(f"{mention.place}: {fault}")
        if faults:
            raise InputError(". Also, ".join(faults), document_id=text.stem)
        if moved:
            others = f", as do {len(moved) - 1} more" * (len(moved) > 1)
            warn(f"{moved[0].place}: {moved[0].text!r} lies beside its offsets{others}. The text is trusted")
        yield as_document({"id": text.stem, "body": body, "entities": entities}, str(annotations))


def _mentions(lines: Iterator[tuple[str, str]], encoding: str) -> Iterator[Mention]:
    """Relations, events, attributes and notes are not entities."""
    for place, line in lines:
        if _blank_or_other(line) and "\0" not in line:
            continue
        check_decoded(line, place, encoding)
        if match := _text_bound(line.strip()):
            fragments = [Span(*map(int, fragment.split())) for fragment in match[2].split(";")]
            yield Mention(place, match[1], fragments, match[3] or "")
        elif _like_a_span(line):
            raise InputError("expected an id, a type, a start, an end and the text, as brat writes", place)
        else:  # real corpora hold the remains of notes
            warn(f"{place}: this line is no annotation, and is passed over")


def _entities(mention: Mention, body: str, shift: int) -> list[dict[str, Any]]:
    spans: list[Span] = []
    for start, end in sorted(mention.fragments):
        # brat also breaks a span at every line end.
        joins = spans and not body[spans[-1].end : start + shift].strip()
        spans.append(Span(spans.pop().start if joins else start + shift, end + shift))
    if len(spans) > 1:
        warn(f"{mention.place}: {mention.text!r} has a gap, so each of its parts is an entity")
    return [{"start": start, "end": end, "label": mention.label, "field": "body"} for start, end in spans]


def _shift(mention: Mention, body: str) -> int:
    """The offsets stand if they give the text's letters and digits. Else the text must lie very near."""
    found, start = mention.reads(body), mention.fragments[0].start
    if found.strip() == mention.text or not mention.text:
        return 0
    near = [s for s in range(-min(start, _DRIFT), _DRIFT + 1) if mention.reads(body, s) == mention.text]
    if len(near) == 1:
        return near[0]
    if [*filter(str.isalnum, found)] == [*filter(str.isalnum, mention.text)]:
        return 0
    raise ValueError(f"{mention.text!r} is not the text at {start}, which reads {found!r}. Was it edited?")
