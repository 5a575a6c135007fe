"""Put People's Daily's paragraph labels into its articles' bodies, as the zh-news recipe expects.

python scripts/label_bodies.py train.jsonl train-paragraphs.jsonl > labelled.jsonl
"""

import json
import sys
from collections import defaultdict
from pathlib import Path


def main(articles_path: str, paragraphs_path: str) -> None:
    paragraphs = defaultdict(list)
    for paragraph in map(json.loads, Path(paragraphs_path).read_bytes().splitlines()):
        paragraphs[paragraph["id"].rpartition("-")[0]].append(paragraph)
    for article in map(json.loads, Path(articles_path).read_bytes().splitlines()):
        own = paragraphs[article["id"]]
        if "\n".join(paragraph["title"] for paragraph in own) != article["body"]:
            sys.exit(f"The paragraphs of {article['id']} do not add up to its body.")
        shift = 0
        for paragraph in own:
            article["entities"] += [
                entity | {"start": entity["start"] + shift, "end": entity["end"] + shift, "field": "body"}
                for entity in paragraph["entities"]
            ]
            shift += len(paragraph["title"]) + 1
        print(json.dumps(article))


if __name__ == "__main__":
    main(*sys.argv[1:])
