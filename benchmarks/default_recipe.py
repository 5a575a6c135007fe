"""The gistner recipe against TSNER's, all on full BERT-base. It needs a GPU, and the same command resumes it.

python benchmarks/default_recipe.py DATA OUTPUT
"""

import json
import sys
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from trial import trial

from gistner import Score, read_recipe
from gistner_plugins.commands.labelled_data import LabelledData
from gistner_plugins.evaluation.bootstrap import paired_interval
from gistner_plugins.training.fitting import Sources

CORPORA = {
    "peoples-daily": ("chinese", [f"{split}.jsonl" for split in ("train", "dev", "test")]),
    "bc5cdr": ("cased", [f"CDR_{split}Set.PubTator.txt" for split in ("Training", "Development", "Test")]),
}
RECIPES = ("bert-crf", "direct-fusion", "gist-wmd", "gist-noun-textrank", "gistner")
RATES = (3e-5, 7e-5)
SEEDS = (13, 14, 15)

Record = dict[str, Any]


def run(data: Path, output: Path, corpus: str, name: str, rate: float, seed: int) -> Record:
    saved = output / corpus / f"{name}-{rate}-{seed}.json"
    if not saved.exists():
        checkpoint, files = CORPORA[corpus]
        reader = LabelledData(None, "utf-8", "", whole=False)
        train, dev, test = reader.splits(*([data / corpus / file] for file in files))
        overrides = [
            f"encoder.checkpoint=google-bert/bert-base-{checkpoint}",
            "encoder.freeze_embeddings=true",
        ]
        overrides += ["training.epochs=10", f"training.encoder_learning_rate={rate}", f"training.seed={seed}"]
        record = trial(read_recipe(name, overrides), Sources(train, dev), {"test": test})
        saved.parent.mkdir(parents=True, exist_ok=True)
        saved.write_text(json.dumps(record))
    loaded: Record = json.loads(saved.read_bytes())
    return loaded


def tuned(data: Path, output: Path, corpus: str, name: str) -> tuple[float, list[Record]]:
    """Every seed, at the rate that is best on dev with the first."""
    rate = max(RATES, key=lambda rate: max(run(data, output, corpus, name, rate, SEEDS[0])["dev_f1"]))
    return rate, [run(data, output, corpus, name, rate, seed) for seed in SEEDS]


def main(data: Path, output: Path) -> None:
    for corpus in CORPORA:
        results = {name: tuned(data, output, corpus, name) for name in RECIPES}
        counts = {name: np.array([r["test"]["counts"] for r in runs]) for name, (_, runs) in results.items()}
        f1 = {name: [100 * Score(*seed.sum(0)).f1 for seed in seeds] for name, seeds in counts.items()}
        print(f"\n{corpus}\n\n| Recipe | Rate | Dev F1 | F1 | By seed | Our lead (95%) | Sub-words |")
        print("|---" * 7 + "|")
        for name, (rate, runs) in results.items():
            low, high = (100 * end for end in paired_interval(counts["gistner"], counts[name]))
            lead = f"{fmean(f1['gistner']) - fmean(f1[name]):+.1f} ({low:+.1f} to {high:+.1f})"
            cells = [
                f"`{name}`",
                f"{rate:.0e}",
                f"{100 * fmean(max(record['dev_f1']) for record in runs):.1f}",
                f"{fmean(f1[name]):.1f}",
                ", ".join(f"{score:.1f}" for score in f1[name]),
                "" if name == "gistner" else lead,
                f"{runs[0]['test']['tokens']:.0f}",
            ]
            print(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
