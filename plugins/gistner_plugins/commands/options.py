"""The options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

from gistner import check_min_score

ModelName = Annotated[
    str | None, Option("--model", "-m", help="A ready-made model or a folder.", show_default="zh-news")
]
SelectorName = Annotated[str | None, Option("--selector", help="Use this selector in place of the model's.")]
DecoderName = Annotated[str | None, Option("--decoder", help="Use this decoder in place of the model's.")]
RuntimeName = Annotated[
    str | None,
    Option("--runtime", help="onnx, torch, torch-bf16 or torch-fp16.", show_default="the best here"),
]
Threads = Annotated[int | None, Option("--threads", min=1, show_default="every core")]
FormatName = Annotated[
    str | None, Option("--format", help="The input's format.", show_default="by file name")
]
TrainFiles = Annotated[list[Path], Option("--train", help="Labelled documents. May be repeated.")]
DevFiles = Annotated[list[Path], Option("--dev", help="Labelled documents that choose the best epoch.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON in place of tables.")]
Encoding = Annotated[str, Option("--encoding", help="The input's encoding.")]
Labels = Annotated[
    str, Option("--labels", help="Keep only these gold labels, and rename some, as in Place=LOC,PER.")
]
MinScore = Annotated[
    float,
    Option("--min-score", callback=check_min_score, help="Leave out entities that score less; from 0 to 1."),
]
Adjustments = Annotated[
    list[str] | None, Option("--set", help="Change a trained model's option, as in decoder.width=8.")
]
ModelFolder = Annotated[Path, Option("--output", "-o", help="The model folder to write.")]
RecipeOverrides = Annotated[
    list[str] | None, Option("--set", help="Change a recipe value, as in encoder.layers=4.")
]
