"""The names that a record's fields may have."""

from typing import Any

# In any case. The first one present wins.
_NAMES = {
    "id": ("id",),
    "title": ("title", "headline", "标题"),
    "body": ("body", "content", "text", "abstract", "正文", "内容"),
    "entities": ("entities",),
}


def with_our_names(record: dict[str, Any]) -> dict[str, Any]:
    keys = {key.strip().lower(): key for key in record}
    for field, names in _NAMES.items():
        if field not in record and (key := next((keys[name] for name in names if name in keys), None)):
            record[field] = record.pop(key)
    return record
