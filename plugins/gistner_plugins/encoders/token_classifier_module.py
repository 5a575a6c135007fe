"""A Hugging Face token classifier up to its last layer, which is the tagger's."""

from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import AutoModelForTokenClassification

from gistner import RecipeError
from gistner_plugins.encoders.checkpoints import load_config, load_token_classifier
from gistner_plugins.encoders.transformer import TransformerOptions
from gistner_plugins.encoders.transformer_module import TransformerModule
from gistner_plugins.network import EncoderModule, Tensors


class TokenClassifierModule(TransformerModule):
    def __init__(self, options: TransformerOptions, assets: Path, pretrained: bool) -> None:
        EncoderModule.__init__(self)  # a bare encoder would lack the layers that some heads begin with
        config = load_config(str(assets))
        if pretrained:
            self.model = load_token_classifier(options.checkpoint, config)
        else:
            self.model = AutoModelForTokenClassification.from_config(
                config, dtype=torch.float32, trust_remote_code=False
            )
        last = getattr(self.model, "classifier", None)
        if not isinstance(last, nn.Linear):
            raise RecipeError(
                f"{options.checkpoint} is a {type(self.model).__name__}, which does not end in a linear "
                "classifier. Choose a checkpoint of another family, such as BERT or DeBERTa."
            )
        self.head = last.weight.detach().numpy(), last.bias.detach().numpy()
        self.model.classifier = nn.Identity()
        self.model.get_input_embeddings().requires_grad_(not options.freeze_embeddings)
        self.width = last.in_features

    def title_states(self, inputs: Tensors) -> Tensor:
        typed = getattr(self.model.config, "type_vocab_size", 0) > 1
        names = ("input_ids", "attention_mask", *["token_type_ids"] * typed)
        states: Tensor = self.model(**{name: inputs[name] for name in names}, return_dict=True).logits
        return states
