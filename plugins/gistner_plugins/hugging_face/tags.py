"""Reads a checkpoint's tag names, whatever their scheme, as BIO or BIOES."""

import re
from collections.abc import Sequence

import numpy as np

from gistner import Array, ModelError, Scheme

_UNNAMED = "ENTITY"  # the label of tags that are only B and I
_PREFIXES = dict(zip("BIMELSU", "BIIEESS", strict=True))
_SPELLINGS = (
    re.compile(r"(?P<prefix>[BIMELSU])(?:[-_](?P<label>.+))?", re.IGNORECASE),
    re.compile(r"(?P<label>.+)[-_](?P<prefix>[BIMELSU])", re.IGNORECASE),
)
_is_control = re.compile(r"\[\w+\]|</?\w+>").fullmatch
_UNLIKELY = 10.0  # in logits: too much to change a result, and little enough for training to undo


def read_tags(names: Sequence[str]) -> tuple[Scheme, dict[str, int]]:
    """The scheme that holds these tags, and the checkpoint's row for each of its tags that has one."""
    named = [name for name in names if name not in ("O", "o", "0") and not _is_control(name)]
    tags = {name: f"I-{name}" for name in named} | dict.fromkeys("Oo0", "O")
    matches = max(([m for name in named if (m := s.fullmatch(name))] for s in _SPELLINGS), key=len)
    if 2 * len(matches) > len(named):  # among bare labels, E-MAIL has no prefix
        tags |= {m[0]: f"{_PREFIXES[m['prefix'].upper()]}-{m['label'] or _UNNAMED}" for m in matches}
    rows = {tags[name]: row for row, name in enumerate(names) if name in tags}
    if not named or len(rows) < sum(name in tags for name in names):
        raise ModelError(
            f"The checkpoint's tags must name an entity, and no tag twice: {', '.join(names)}. "
            "Correct id2label in its config.json."
        )
    labels = sorted({tag[2:] for tag in rows if tag != "O"})
    return Scheme("BIOES" if any(tag[0] in "ES" for tag in rows) else "BIO", labels), rows


def arranged_head(head: Sequence[Array], scheme: Scheme, rows: dict[str, int]) -> tuple[Array, Array]:
    """The weight and bias in the scheme's order. A missing tag is a faint copy of its label's others."""
    sources = [
        [rows[tag]] if tag in rows else [row for own, row in rows.items() if tag == "O" or own[2:] == tag[2:]]
        for tag in scheme.tags
    ]
    weight, bias = (np.stack([array[source].mean(0) for source in sources]) for array in head)
    bias[[tag not in rows for tag in scheme.tags]] -= _UNLIKELY
    return weight, bias
