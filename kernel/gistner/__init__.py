"""Find the named entities in a title, with its document as evidence.

The names below are the kernel's whole public API.
"""

from gistner.components import Component, Registered, validate_options
from gistner.documents import Document, Entity, Evidence, Result, Section, Span
from gistner.errors import GistnerError, InputError, ModelError, PluginError, RecipeError, needs_extra
from gistner.folder import (
    GRAPHS,
    MODEL_CARD,
    SAFETENSORS,
    Manifest,
    check_replaceable,
    publish,
    read_manifest,
    write_manifest,
)
from gistner.hookspecs import hookimpl
from gistner.intake import MAX_BODY_LENGTH, MAX_TITLE_LENGTH, as_document
from gistner.loading import load, usable_cores
from gistner.model import Model
from gistner.pipeline import Pipeline, length_batches
from gistner.plugins import KINDS, Registry, default_registry
from gistner.recipe import Recipe, read_recipe
from gistner.schemes import Chunk, Scheme
from gistner.scoring import Score, Scores, score_entities
from gistner.stages import (
    MAIN_GRAPH,
    Arrays,
    Context,
    Decoder,
    Encoder,
    Format,
    KeywordExtractor,
    Options,
    Passage,
    RunGraph,
    Runtime,
    Selector,
    Tagger,
    Weights,
)
from gistner.tag_scores import Allowed, Array, Lattice, TagPath, TagScores
from gistner.text import POSITION, WORD_CHARACTER, fold_case, position_offsets, position_texts

__all__ = [
    "GRAPHS",
    "KINDS",
    "MAIN_GRAPH",
    "MAX_BODY_LENGTH",
    "MAX_TITLE_LENGTH",
    "MODEL_CARD",
    "POSITION",
    "SAFETENSORS",
    "WORD_CHARACTER",
    "Allowed",
    "Array",
    "Arrays",
    "Chunk",
    "Component",
    "Context",
    "Decoder",
    "Document",
    "Encoder",
    "Entity",
    "Evidence",
    "Format",
    "GistnerError",
    "InputError",
    "KeywordExtractor",
    "Lattice",
    "Manifest",
    "Model",
    "ModelError",
    "Options",
    "Passage",
    "Pipeline",
    "PluginError",
    "Recipe",
    "RecipeError",
    "Registered",
    "Registry",
    "Result",
    "RunGraph",
    "Runtime",
    "Scheme",
    "Score",
    "Scores",
    "Section",
    "Selector",
    "Span",
    "TagPath",
    "TagScores",
    "Tagger",
    "Weights",
    "as_document",
    "check_replaceable",
    "default_registry",
    "fold_case",
    "hookimpl",
    "length_batches",
    "load",
    "needs_extra",
    "position_offsets",
    "position_texts",
    "publish",
    "read_manifest",
    "read_recipe",
    "score_entities",
    "usable_cores",
    "validate_options",
    "write_manifest",
]
