"""SC-NER, its comparisons and its ablations on the sparse cut of the TFH patents. Linux only.

python benchmarks/sc_ner.py train DATA OUTPUT     (resumable)
python benchmarks/sc_ner.py report DATA OUTPUT    (on a quiet machine)
"""

import argparse
import statistics
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np
from corpora import (
    SPARSE_CUT,
    counts,
    labelled_documents,
    mean_cell,
    scores_by_label,
    tag_whole,
    word_count,
)
from timing import one_core, seconds_of

import gistner
from gistner import Document, Model, read_manifest, read_recipe
from gistner_plugins.evaluation.bootstrap import paired_interval
from gistner_plugins.formats.files import read_documents
from gistner_plugins.training.trainer import train

RECIPES = ("sc-ner", "bilstm-lstm-crf", "bilstm-cnn-crf", "feature-crf-hand", "feature-crf")
RATES = (0.003, 0.01, 0.03)
SEEDS = (13, 14, 15)
UNJOINED = "sc-ner-unjoined"
NO_SKIPPING, NO_PRIOR, NO_MASK = "tagger.threshold=0", "decoder.transition_weight=0", "decoder.mask=false"
ABLATIONS = {
    "No classifier input to the decoder": (UNJOINED, []),
    "No skipping": ("sc-ner", [NO_SKIPPING]),
    "Neither": (UNJOINED, [NO_SKIPPING]),
    "No γ": ("sc-ner", [NO_PRIOR]),
    "No mask": ("sc-ner", [NO_MASK]),
    "Neither: plain `beam`": ("sc-ner", [NO_PRIOR, NO_MASK]),
}


def dev_f1(folder: Path) -> float:
    return float(max(read_manifest(folder).training["dev_f1"]))


def folders(output: Path, name: str) -> list[Path]:
    """One for each seed, at the rate that the first seed's dev F1 chose."""
    rate = best_rate(output, "sc-ner" if name == UNJOINED else name)
    return [output / name / f"{rate}-{seed}" for seed in SEEDS]


def best_rate(output: Path, name: str) -> float:
    return max(RATES, key=lambda rate: dev_f1(output / name / f"{rate}-{SEEDS[0]}"))


def train_all(data: Path, output: Path) -> None:
    splits = [labelled_documents(data / "tfh-patents" / split, SPARSE_CUT) for split in ("train", "dev")]

    def run(name: str, recipe: str, rate: float, seed: int, *overrides: str) -> None:
        chosen = read_recipe(recipe, [f"training.learning_rate={rate}", f"training.seed={seed}", *overrides])
        train(chosen, splits[0], splits[1], output / name / f"{rate}-{seed}")

    for name in RECIPES:
        for rate in RATES:
            run(name, name, rate, SEEDS[0])
        for seed in SEEDS[1:]:
            run(name, name, best_rate(output, name), seed)
    for seed in SEEDS:
        run(UNJOINED, "sc-ner", best_rate(output, "sc-ner"), seed, "tagger.start_from_classifier=false")


def fresh_seconds(folder: Path, overrides: Sequence[str], documents: Sequence[Document]) -> float:
    """A newly loaded model has met none of the words."""
    model = gistner.load(folder, overrides=overrides)
    model.tag("Loading")
    return seconds_of(partial(tag_whole, model, documents))


@one_core()
def report(data: Path, output: Path) -> None:
    test = labelled_documents(data / "tfh-patents/test", SPARSE_CUT)
    patents = [item for item in read_documents([data / "patent-xml"]) if isinstance(item, Document)]
    rows = {f"`{name}`": (name, list[str]()) for name in RECIPES} | ABLATIONS
    tagged = {
        row: [tag_whole(gistner.load(folder, overrides=overrides), test) for folder in folders(output, name)]
        for row, (name, overrides) in rows.items()
    }
    tallies = {row: np.array([counts(test, run) for run in runs]) for row, runs in tagged.items()}

    def against(row: str, measure: str) -> str:
        """F1 is precision when the gold count is made the predicted one, and recall the other way round."""
        columns = {"f1": [0, 1, 2], "precision": [0, 1, 1], "recall": [0, 2, 2]}[measure]
        sides = [tallies[name][..., columns] for name in (row, "`sc-ner`")]
        one, other = (
            np.mean(2 * total[:, 0] / total[:, 1:].sum(1)) for total in (side.sum(1) for side in sides)
        )
        return "{:+.1f} ({:+.1f} to {:+.1f})".format(
            *(100 * np.array([one - other, *paired_interval(*sides)]))
        )

    # The rows take turns, so that a drift in the machine's speed falls on all alike.
    rounds = [
        {name: fresh_seconds(folders(output, name)[seed], [], patents) for name in RECIPES}
        for seed in range(len(SEEDS))
    ]
    gold = {label: score.gold for label, score in scores_by_label(test, tagged["`sc-ner`"][0]).items()}
    print(f"Test entities: {gold}. {word_count(patents):,} words of patents\n")
    for row, (name, _) in rows.items():
        scores = [scores_by_label(test, run) for run in tagged[row]]
        if row in ABLATIONS:
            cells = [mean_cell([score["All"] for score in scores])]
            cells += [against(row, measure) for measure in ("precision", "recall", "f1")]
        else:
            cells = [str(best_rate(output, name)), ", ".join(f"{100 * s['All'].f1:.1f}" for s in scores)]
            cells += [mean_cell([score[label] for score in scores]) for label in scores[0]]
            speed = word_count(patents) / statistics.median(seconds[name] for seconds in rounds)
            cells += [against(row, "f1"), f"{round(speed, -2):,.0f}"]
        print("|", " | ".join([row, *cells]), "|")
    report_skipping(folders(output, "sc-ner"), test, patents)


def report_skipping(models: Sequence[Path], test: Sequence[Document], patents: Sequence[Document]) -> None:
    savings = [
        1 - fresh_seconds(folder, [], patents) / fresh_seconds(folder, [NO_SKIPPING], patents)
        for folder in [*models] * 3
    ]
    quartiles = ", ".join(f"{quartile:.1%}" for quartile in statistics.quantiles(savings))
    print(f"Time that skipping saves on the patents, as quartiles of {len(savings)} pairs: {quartiles}")
    for folder in models:
        model = gistner.load(folder)
        shares = (f"{skipped_share(model, documents):.1%}" for documents in (test, patents))
        print(f"{folder.name}: the classifier skips {' of test and '.join(shares)} of the patents' sentences")


def skipped_share(model: Model, documents: Sequence[Document]) -> float:
    pipeline = model.pipeline
    passages = [pipeline.prepare(s.as_document()) for d in documents for s in gistner.body_sentences(d)]
    batches = gistner.length_batches(passages, range(len(passages)))
    scores = (pipeline.score([passages[index] for index in batch], model.run) for batch in batches)
    return sum(int(s.ruled_out.sum()) for s in scores if s.ruled_out is not None) / len(passages)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("step", choices=["train", "report"])
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    (train_all if arguments.step == "train" else report)(arguments.data, arguments.output)


if __name__ == "__main__":
    main()
