"""Parquet, a row a document, with the field names of JSON Lines."""

import math
from collections.abc import Iterator
from typing import IO, Any

from gistner import Document, Format, InputError, as_document, needs_extra
from gistner_plugins.formats.lines import decoded
from gistner_plugins.formats.records import with_our_names

_ROWS_AT_ONCE = 256


class Parquet(Format):
    suffixes = (".parquet",)

    def read(self, stream: IO[bytes], name: str, encoding: str) -> Iterator[Document | InputError]:
        for number, row in enumerate(_rows(stream, name), start=1):
            place = f"{name}, row {number}"
            record = with_our_names(row)
            try:
                for field in ("id", "title", "body"):  # some writers do not mark a column as text
                    if isinstance(record.get(field), bytes):
                        record[field] = decoded(record[field], place, encoding)
                yield as_document({key: _as_json(value) for key, value in record.items()}, place)
            except InputError as error:
                yield error


def _rows(stream: IO[bytes], name: str) -> Iterator[dict[str, Any]]:
    with needs_extra("bulk"):
        import pyarrow
        import pyarrow.parquet
    try:
        file = pyarrow.parquet.ParquetFile(stream, pre_buffer=False, buffer_size=2**20)
        for batch in file.iter_batches(_ROWS_AT_ONCE, use_threads=False):
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"this is not a whole Parquet file ({error})", name) from None


def _as_json(value: Any) -> Any:
    """Other columns go to the output as metadata, so dates and the like become text."""
    match value:
        case float() if not math.isfinite(value):
            return None
        case None | str() | int() | float():
            return value
        case dict():  # a struct gives every row every field
            return {key: _as_json(item) for key, item in value.items() if item is not None}
        case list() | tuple():
            return [_as_json(item) for item in value]
        case bytes():
            return value.hex()
    return str(value)
