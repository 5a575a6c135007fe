"""The options that several commands share."""

from typing import Annotated

from typer import Option

ModelName = Annotated[
    str | None, Option("--model", "-m", help="A ready-made model or a folder.", show_default="zh-news")
]
SelectorName = Annotated[str | None, Option("--selector", help="Use this selector in place of the model's.")]
DecoderName = Annotated[str | None, Option("--decoder", help="Use this decoder in place of the model's.")]
RuntimeName = Annotated[str | None, Option("--runtime", help="onnx or torch.", show_default="the best here")]
Threads = Annotated[int | None, Option("--threads", min=1, show_default="every core")]
FormatName = Annotated[
    str | None, Option("--format", help="The input's format.", show_default="by file name")
]
Encoding = Annotated[str, Option("--encoding", help="The input's encoding.")]
