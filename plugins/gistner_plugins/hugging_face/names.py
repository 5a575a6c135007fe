"""Tells a name on the Hugging Face hub, `owner/model` or `owner/model@revision`, from a path."""

import re
from pathlib import Path

_hub_name = re.compile(r"(?P<name>(?P<owner>\w[\w.-]*)/[\w.-]+)(?:@(?P<revision>\S+))?", re.ASCII).fullmatch


def is_hub_name(text: str) -> bool:
    """`runs/bset` is a mistyped path where there is a folder `runs`, unless it has a revision."""
    match = _hub_name(text)
    return bool(match and not Path(text if match["revision"] else match["owner"]).exists())


def split_revision(checkpoint: str) -> tuple[str, str]:
    match = _hub_name(checkpoint)
    if match and match["revision"] and is_hub_name(checkpoint):
        return match["name"], match["revision"]
    return checkpoint, "main"
