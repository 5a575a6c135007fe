from pydantic import Field

from gistner import Options


class KeywordOptions(Options):
    count: int = Field(10, ge=1, description="Keywords, at most")


class TextRankOptions(KeywordOptions):
    window: int = Field(2, ge=2, description="Words this close together are linked")
