"""Whether training, and a teacher's labelling, compute in bf16."""

import torch

from gistner_plugins.network import best_device
from gistner_plugins.training.settings import Settings


def has_bf16() -> bool:
    if best_device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported())


def uses_bf16(settings: Settings) -> bool:
    return has_bf16() if settings.precision == "auto" else settings.precision == "bf16"


def autocast(bf16: bool) -> torch.autocast:
    return torch.autocast(best_device().type, torch.bfloat16, enabled=bf16)
