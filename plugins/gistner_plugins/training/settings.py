from typing import Literal

from pydantic import Field

from gistner import Options


class Settings(Options):
    """A recipe's [training] table."""

    seed: int = Field(13, ge=0)
    epochs: int = Field(10, ge=1)
    patience: int | None = Field(None, ge=1)
    batch_size: int = Field(32, ge=1)
    learning_rate: float = Field(1e-3, gt=0)
    encoder_learning_rate: float | None = Field(None, gt=0)
    weight_decay: float = Field(0.01, ge=0)
    warmup: float = Field(0.1, ge=0, lt=1)
    averaging: float = Field(0, ge=0, lt=1)
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    checkpoint_seconds: float = Field(120, ge=0)
    loaders: int = Field(0, ge=0)

    whole: bool = False
    drop_body: float = Field(0, ge=0, le=1)
    swap_entities: float = Field(0, ge=0, le=1)
    invent_names: float = Field(0, ge=0, le=1)
    optional_suffixes: str = ""
    body_clauses: bool = False
    title_repeats: int = Field(1, ge=1)
    self_training: int = Field(0, ge=0)
    distant_supervision: bool = False
    distant_weight: float = Field(1, gt=0)
    distant_sentences: int | None = Field(None, ge=1)

    half_embeddings: bool = False
    keep_torch_weights: bool = True
