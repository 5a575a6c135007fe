"""Convert CLUENER, Youku and Universal NER's Chinese corpus to JSON Lines.

python scripts/convert_corpora.py DATA OUTPUT
"""

import json
import random
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

WORKS = ("movie", "book", "game", "tv")
OTHERS = ("address", "company", "government", "organization", "person", "position", "scene")
YOUKU_UNMARKED = tuple(sorted({*WORKS, *OTHERS} - {"movie", "person", "tv"}))
HELD_OUT = 750

# Youku's TELEVISION covers whatever is watched. These words of a video's title tell the kinds apart.
SERIAL = re.compile(
    r"\d[集话期]|第.{1,3}[集话期季]|(?<!喜)剧(?![场情透])|卫视|综艺|(?<!\d)\d\d(?![\d年月日])"
)
FILM = re.compile("电影|影片|大片|上映|首映|票房|预告片")


class Entity(NamedTuple):
    start: int
    end: int
    label: str


class Sentence(NamedTuple):
    text: str
    entities: list[Entity]

    def name(self, entity: Entity) -> str:
        return self.text[entity.start : entity.end].strip("《》 ")


def record(sentence: Sentence, unmarked: Sequence[str] = (), body: str = "") -> dict[str, Any]:
    entities = [entity._asdict() for entity in sorted(sentence.entities)]
    fields = {"title": sentence.text, "body": body, "entities": entities}
    return fields | {"unmarked": unmarked} if unmarked else fields


def write(path: Path, records: Iterable[dict[str, Any]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, fields in enumerate(records, 1):
            print(json.dumps({"id": f"{path.stem}-{number}"} | fields, ensure_ascii=False), file=file)


def read_cluener(path: Path) -> Iterator[Sentence]:
    for line in map(json.loads, path.read_bytes().splitlines()):
        entities = [
            Entity(start, last + 1, "person" if label == "name" else label)
            for label, names in line["label"].items()
            for spans in names.values()
            for start, last in spans
        ]
        yield Sentence(line["text"], sorted(entities))


def blocks(path: Path) -> list[list[str]]:
    return [block.split("\n") for block in path.read_text(encoding="utf-8").strip("\n").split("\n\n")]


def from_tags(text: str, tagged: Iterable[tuple[str, str]]) -> Sentence:
    """Find each BIO-tagged token in the text, which may have spaces between them."""
    entities: list[Entity] = []
    end = 0
    for token, tag in tagged:
        previous, start = end, text.index(token, end)
        end = start + len(token)
        if tag[0] == "I" and entities and entities[-1][1:] == (previous, tag[2:]):
            start = entities.pop().start
        if tag != "O":
            entities.append(Entity(start, end, tag[2:]))
    return Sentence(text, entities)


def read_uner(path: Path) -> Iterator[Sentence]:
    for lines in blocks(path):
        (text,) = (line.removeprefix("# text = ") for line in lines if line.startswith("# text = "))
        rows = [line.split("\t") for line in lines if not line.startswith("#")]
        yield from_tags(text, ((row[1], row[2]) for row in rows))


def read_youku(path: Path) -> Iterator[Sentence]:
    """Give works CLUENER's extent: it takes in the title marks, and a sequel's number."""
    for lines in blocks(path):
        # The corpus writes a comma for each space.
        tagged = [(line[0].replace(",", " "), line[2:]) for line in lines]
        text, found = from_tags("".join(token for token, _ in tagged), tagged)
        entities: list[Entity] = []
        for start, end, label in found:
            piece = text[start:end]
            start, end = end - len(piece.lstrip()), start + len(piece.rstrip())
            last = entities[-1] if entities else Entity(0, 0, "")
            if start >= end or start < last.end:
                continue
            sequel = label == "MISC" and re.fullmatch("[1-9IⅠ-Ⅸ二三四]+", piece)
            if last[1:] == (start, "tv") and (sequel or label == "TELEVISION") and text[start - 1] != "》":
                entities[-1] = last._replace(end=end)
            elif label == "TELEVISION":
                for marks in re.finditer("《[^《》]+》", text):
                    if last.end <= marks.start() <= start and end <= marks.end():
                        start, end = marks.span()
                entities.append(Entity(start, end, "tv"))
            elif label == "PER":
                entities.append(Entity(start, end, "person"))
        yield Sentence(text, entities)


def film_names(youku: list[Sentence], cluener: list[Sentence]) -> set[str]:
    """Each Youku title votes by its cues, and CLUENER has one vote for each of its movies."""
    movies = {series(s.name(e)) for s in cluener for e in s.entities if e.label == "movie"}
    votes = defaultdict(float, dict.fromkeys(movies, 1.0))
    for sentence in youku:
        for name in (sentence.name(entity) for entity in sentence.entities if entity.label == "tv"):
            rest = sentence.text.replace(name, " ")
            # A title with no cue leans to tv, so one stray word does not turn a frequent show.
            votes[series(name)] += bool(FILM.search(rest)) - bool(SERIAL.search(rest)) - 0.05
    return {name for name, vote in votes.items() if vote > 0}


def series(name: str) -> str:
    return name.rstrip("123456789 ")


def relabelled(sentence: Sentence, films: set[str]) -> Sentence:
    entities = []
    for entity in sentence.entities:
        if entity.label == "tv":
            name = sentence.name(entity)
            rest = sentence.text.replace(name, " ")
            if re.search("实况|攻略|通关|手游|游戏解说|解说.*流程", rest):
                entity = entity._replace(label="game")
            elif re.search("电影(?!网|频道)|剧场版", rest) or (
                series(name) in films and not re.search("电视剧|卫视|[集期]", rest)
            ):
                entity = entity._replace(label="movie")
        entities.append(entity)
    return Sentence(sentence.text, entities)


def convert(data: Path, output: Path) -> tuple[list[Sentence], list[Sentence]]:
    """Write every file, and return the training sentences of CLUENER and of Youku."""
    output.mkdir(parents=True, exist_ok=True)
    cluener = list(read_cluener(data / "cluener/train.json"))
    random.Random(0).shuffle(cluener)
    dev, cluener = cluener[:HELD_OUT], cluener[HELD_OUT:]
    write(output / "cluener-train.jsonl", (record(sentence, ["tv"]) for sentence in cluener))
    write(output / "dev.jsonl", map(record, dev))
    write(output / "test.jsonl", map(record, read_cluener(data / "cluener/dev.json")))

    youku = list(read_youku(data / "youku/train.txt"))
    films = film_names(youku, cluener)
    youku = [relabelled(sentence, films) for sentence in youku]
    write(output / "youku-train.jsonl", (record(sentence, YOUKU_UNMARKED) for sentence in youku))
    test = read_youku(data / "youku/test.txt")
    write(output / "youku-test.jsonl", (record(relabelled(sentence, films)) for sentence in test))

    for split in ("dev", "test"):
        uner = list(read_uner(data / f"uner-zh/zh_gsdsimp-ud-{split}.iob2"))
        write(output / f"uner-{split}.jsonl", map(record, uner))
    return cluener, youku


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
