"""Rewrite labelled abstracts in the manner of today's descriptions and claims, as JSON Lines.

Old abstracts spell Al2O3 as Al.sub.2 O.sub.3, and have next to no figures, reference numerals,
headings or stock phrases.

python scripts/vary_patents.py FOLDER --labels LIST > varied.jsonl
"""

import argparse
import json
import random
import re
from collections.abc import Iterator
from pathlib import Path

from gistner import Document, sentence_spans
from gistner_plugins.commands.labelled_data import LabelledData

Edit = tuple[int, int, str]

SCRIPT = re.compile(r"(\.su[bp]\.)[\w.+-]*?(?:( )(?=[A-Z][a-z]?(?:\.sub|\b)|[),])|(?=\.su[bp]|[^\w.+-]|$))")
OPENINGS = (
    *("FIG. {a} shows that ", "FIGS. {a} and {b} illustrate how ", "Fig. {a} is a view in which "),
    *("Referring to FIG. {a}, ", "As shown in FIGS. {a}A-{a}C, ", "In the embodiment of Figure {a}, "),
    *("{b}. According to claim {a}, ", "{b}. As recited in claim {a}, wherein ", "In Example {a}, "),
    *("As in U.S. Pat. No. {a},{b}0,{b}1, ", "In some embodiments, ", "As TABLE {a} shows, "),
)
ENDINGS = (
    " (FIG. {a})",
    ", as shown in FIG. {a}",
    " (see FIGS. {a} and {b})",
    " of claim {a}",
    " of FIG. {a}B",
    " at {b}° C",
    " at about {b}°",
)
NUMERALS = (" {b}", " {b}", " {b}0", " {b}a", " ({b})")
HEADINGS = (
    *("Background", "Background of the Invention", "Background Art", "Description of the Related Art"),
    *("Technical Field", "Field of the Invention", "Summary", "Brief Summary of the Invention", "Examples"),
    *("Brief Description of the Drawings", "Brief Description of Drawings", "Description of the Figures"),
    *("Detailed Description", "Detailed Description of the Preferred Embodiments", "Description"),
    *("Cross-Reference to Related Applications", "Disclosure of the Invention", "Industrial Applicability"),
)
STOCK_PHRASES = (
    "This application claims priority to Application No. {b}/{b}{a}, filed in 20{b}.",
    "The entire contents of that application are incorporated herein by reference.",
    "The invention is explained in the following description, in conjunction with the accompanying drawings.",
    "In the drawings, like numerals have like meanings.",
    "Various modifications and equivalents will be apparent from the foregoing description.",
    "Changes and modifications may be made within the scope of the appended claims.",
)


def edits(document: Document, rng: random.Random) -> Iterator[Edit]:
    def one_of(templates: tuple[str, ...]) -> str:
        return rng.choice(templates).format(a=rng.randint(1, 9), b=rng.randint(10, 99))

    body = document.body
    for match in SCRIPT.finditer(body):
        yield from ((*match.span(group), "") for group in (1, 2) if match[group])
    for start, end in sentence_spans(body):
        if rng.random() < 0.2 and body.startswith(("A ", "An ", "The "), start):
            yield start, start + 1, one_of(OPENINGS) + body[start].lower()
        if rng.random() < 0.1 and body[end - 1] == "." and all(e.end != end for e in document.entities or ()):
            yield end - 1, end - 1, one_of(ENDINGS)
    if rng.random() < 0.4:
        heading = one_of(HEADINGS)
        yield len(body), len(body), f"\n\n{rng.choice((heading, heading.upper()))}"
    elif rng.random() < 0.2:
        yield len(body), len(body), f"\n\n{one_of(STOCK_PHRASES)}"
    share = rng.choice((0, 0.3, 0.7))
    for entity in document.entities or ():
        if (
            entity.label == "Product"
            and rng.random() < share
            and re.match(r"[ ,.;](?![(\d]|su)", body[entity.end :])
        ):
            yield entity.end, entity.end, one_of(NUMERALS)


def varied(document: Document, rng: random.Random) -> dict[str, object]:
    changes = sorted(edits(document, rng))
    body = document.body
    for start, end, text in reversed(changes):
        body = body[:start] + text + body[end:]

    def moved(offset: int) -> int:
        return offset + sum(
            len(text) - (min(end, offset) - start) for start, end, text in changes if start < offset
        )

    entities = [
        {"start": moved(entity.start), "end": moved(entity.end), "label": entity.label, "field": "body"}
        for entity in document.entities or ()
    ]
    return {"id": document.id, "body": body, "entities": entities}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--labels", default="")
    arguments = parser.parse_args()
    rng = random.Random(0)
    for document in LabelledData(None, "utf-8", arguments.labels, whole=True).splits([arguments.folder])[0]:
        print(json.dumps(varied(document, rng)))


if __name__ == "__main__":
    main()
