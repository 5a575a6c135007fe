"""Finds the longest pieces of the title that recur in the body, and takes a little text around them."""

import re
from functools import cached_property
from itertools import islice, zip_longest

from pydantic import Field

from gistner import POSITION, Document, Options, Selector, Span, fold_case, position_offsets
from gistner_plugins.language.matching import occurrences

# Every search scans the body, so these two keep the time linear in its length.
_MAX_TITLE_POSITIONS = 128
_MAX_HITS = 64
_MAX_WORD_LENGTH = 24

_two_letters = re.compile(r"\w\W*\w").search


class WindowOptions(Options):
    context: int = Field(5, ge=0, description="Positions kept on each side of an occurrence")
    occurrences: int = Field(3, ge=1, description="Occurrences of one piece, at most")
    budget: int = Field(50, ge=1, description="Stop once about this many positions are taken")


class WindowSelector(Selector):
    options: WindowOptions

    @cached_property
    def _context(self) -> re.Pattern[str]:
        return re.compile(rf"(?:[^\S\r\n]*+{POSITION}){{,{self.options.context}}}+")

    def select(self, document: Document) -> list[Span]:
        title = fold_case(document.title)
        body = fold_case(document.body)
        for copy in (title.strip(), "".join(title.split())):
            body = body.replace(copy, "\n" * len(copy)) if copy else body

        pieces = sorted(_recurring_pieces(title, body).items(), key=lambda piece: -len(piece[0]))
        windows: list[Span] = []
        room = self.options.budget
        # One occurrence of every piece comes before the second of any.
        rounds = zip_longest(
            *(islice(occurrences(piece, body, _MAX_HITS), self.options.occurrences) for piece, _ in pieces)
        )
        for starts in rounds:
            for (piece, positions), start in zip(pieces, starts, strict=True):
                if start is None or any(w.start < start and start + len(piece) < w.end for w in windows):
                    continue
                windows.append(self._widen(body, start, start + len(piece)))
                room -= positions + 2 * self.options.context
                if room <= 0:
                    return merged_spans(windows)
        return merged_spans(windows)

    def _widen(self, body: str, start: int, end: int) -> Span:
        reach = _MAX_WORD_LENGTH * self.options.context
        before = self._context.match(body[max(0, start - reach) : start][::-1])
        after = self._context.match(body, end, end + reach)
        assert before and after  # the pattern also matches nothing
        return Span(start - before.end(), after.end())


def _recurring_pieces(title: str, body: str) -> dict[str, int]:
    """The maximal runs of title positions that the body holds, each with its number of positions."""
    offsets = position_offsets(title, limit=_MAX_TITLE_POSITIONS)
    pieces = {}
    stop = 0
    for first, (start, end) in enumerate(offsets):
        known = stop = max(stop, first + (end - start == 1))  # a lone character is never a piece
        while stop < len(offsets) and (run := title[start : offsets[stop][1]]) in body and _recurs(run, body):
            stop += 1
        if stop > known and _two_letters(piece := title[start : offsets[stop - 1][1]]):
            pieces[piece] = stop - first
    return pieces


def _recurs(piece: str, body: str) -> bool:
    """Whether a piece that the body holds also stands there as whole words."""
    # Most Chinese pieces begin and end in the main Han block, where words need no boundary.
    return ("一" <= piece[0] <= "鿿" and "一" <= piece[-1] <= "鿿") or next(
        occurrences(piece, body, _MAX_HITS), -1
    ) >= 0


def merged_spans(windows: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for window in sorted(windows):
        if merged and window.start <= merged[-1].end:
            merged[-1] = Span(merged[-1].start, max(merged[-1].end, window.end))
        else:
            merged.append(window)
    return merged
