import torch
from torch import Tensor, nn

from gistner_plugins.encoders.bilstm_module import BilstmModule
from gistner_plugins.encoders.softlexicon import SETS, SoftLexiconOptions
from gistner_plugins.network import Tensors, mean_embedding


class SoftLexiconModule(BilstmModule):
    """A word's vector adds its characters' to its own, so a word that training never saw has one too."""

    def __init__(self, options: SoftLexiconOptions, characters: int, words: int) -> None:
        super().__init__(options, characters, extra_width=len(SETS) * options.word_width)
        self.words = nn.Embedding(words, options.word_width)
        nn.init.normal_(self.words.weight, std=0.3)
        self.from_characters = nn.Linear(options.character_width, options.word_width)

    def embed(self, inputs: Tensors) -> Tensor:
        derived = self.from_characters(mean_embedding(self.characters, inputs["word_characters"]))
        words = self.words(self.sometimes_unknown(inputs["word_ids"])) + derived
        sets = (nn.functional.embedding(inputs["set_words"], words) * inputs["set_weights"][..., None]).sum(3)
        return torch.cat([super().embed(inputs), sets.flatten(2)], dim=-1)
