"""What makes an entity easier: having been in the training data, or recurring in its body."""

from collections.abc import Iterable
from itertools import islice

from gistner import Document, Entity, fold_case
from gistner_plugins.language.matching import occurrences


def name_of(entity: Entity) -> str:
    return fold_case(entity.text.strip())


def known_names(documents: Iterable[Document], with_bodies: bool = False) -> set[str]:
    return {name_of(e) for d in documents for e in d.entities or () if with_bodies or e.field == "title"}


def recurs(entity: Entity, folded_body: str) -> bool:
    """A body's own entity needs a second occurrence."""
    others = islice(occurrences(name_of(entity), folded_body), entity.field == "body", None)
    return next(others, None) is not None
