from gistner import Document, Selector, Span


class NoSelector(Selector):
    def select(self, document: Document) -> list[Span]:
        return []
