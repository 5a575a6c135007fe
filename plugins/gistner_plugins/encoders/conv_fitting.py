"""What the conv encoder learns before training: its vocabulary and its first embeddings."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np
import opencc
import torch

from gistner import Document, position_texts
from gistner_plugins.encoders.checkpoints import load_model, load_tokenizer
from gistner_plugins.encoders.conv import ConvOptions
from gistner_plugins.encoders.conv_vocabulary import UNKNOWN_ID, Vocabulary
from gistner_plugins.encoders.pretrained import principal_components, start_rows


def fit_vocabulary(documents: Sequence[Document], options: ConvOptions) -> Vocabulary:
    no_bigrams = np.zeros(0, dtype=np.int64)
    entry = cache(Vocabulary([], variants := _character_variants(), no_bigrams).entry)
    texts = (text for document in documents for text in (document.title, document.body))
    sequences = [[entry(word) for word in position_texts(text)] for text in texts]
    counts = Counter(token for sequence in sequences for token in sequence)
    tokens = [token for token, count in counts.most_common() if count > 1 or len(token) == 1]
    if options.embeddings_from:
        known = load_tokenizer(options.embeddings_from).get_vocab()
        tokens += [
            entry(token) for token in sorted(known, key=known.get) if len(token) == 1 and token.isalpha()
        ]
    vocabulary = Vocabulary(list(dict.fromkeys(tokens))[: options.max_tokens], variants, no_bigrams)

    ids = np.array(
        [vocabulary.ids.get(token, UNKNOWN_ID) for sequence in sequences for token in ("", *sequence)]
    )
    both_known = (ids[:-1] != UNKNOWN_ID) & (ids[1:] != UNKNOWN_ID)
    keys, frequency = np.unique(vocabulary.pair_keys(ids[:-1], ids[1:])[both_known], return_counts=True)
    commonest = np.argsort(-frequency, kind="stable")[: min(options.max_bigrams, (frequency > 1).sum())]
    bigrams = np.sort(keys[commonest]).astype(np.min_scalar_type(keys.max(initial=0)))
    return Vocabulary(vocabulary.tokens, variants, bigrams)


@torch.no_grad()
def start_embeddings(table: torch.Tensor, vocabulary: Vocabulary, checkpoint: str) -> None:
    """Fill `table` with the principal components of a pretrained model's token embeddings."""
    known = load_tokenizer(checkpoint).get_vocab()
    shared = [token for token in vocabulary.tokens if token in known]
    vectors = load_model(checkpoint).get_input_embeddings().weight[[known[token] for token in shared]]
    start_rows(
        table, [vocabulary.ids[token] for token in shared], principal_components(vectors, table.shape[1])
    )


def _character_variants() -> dict[str, str]:
    characters = [chr(code) for code in range(0x4E00, 0xA000)]
    simplified = opencc.OpenCC("t2s").convert("\n".join(characters)).split("\n")
    return {old: new for old, new in zip(characters, simplified, strict=True) if old != new}
