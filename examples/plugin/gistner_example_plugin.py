"""A selector and a decoder, neither of which needs torch."""

from dataclasses import replace

from gistner import (
    Allowed,
    Component,
    Decoder,
    Document,
    Options,
    Selector,
    Span,
    TagPath,
    TagScores,
    default_registry,
    hookimpl,
)


class LeadOptions(Options):
    characters: int = 80


class Lead(Selector):
    """News puts the names first, so read the start of the body."""

    options: LeadOptions

    def select(self, document: Document) -> list[Span]:
        return [Span(0, min(len(document.body), self.options.characters))]


class PlacesOnly(Decoder):
    """The best path on which every entity is a LOC."""

    needs_lattice = True

    def decode(self, scores: TagScores, allowed: Allowed) -> list[list[TagPath]]:
        wanted = [tag == "O" or tag.endswith("-LOC") for tag in self.context.scheme.tags]
        viterbi = default_registry().get("decoder", "viterbi").load()(Options(), self.context)
        return list(viterbi.decode(scores, replace(allowed, tags=allowed.tags & wanted)))


@hookimpl
def gistner_selectors() -> list[Component]:
    return [Component("lead", Lead, LeadOptions, "The start of the body")]


@hookimpl
def gistner_decoders() -> list[Component]:
    return [Component("places-only", PlacesOnly, summary="Finds places and nothing else")]
