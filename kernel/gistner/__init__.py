"""Find the named entities in a title, with its document as evidence.

The names below are the kernel's whole public API.
"""

from gistner.components import Component, Registered, validate_options
from gistner.documents import Document, Entity, Evidence, Result, Section, Span
from gistner.errors import GistnerError, InputError, ModelError, PluginError, RecipeError, needs_extra
from gistner.folder import (
    GRAPHS,
    MANIFEST,
    MODEL_CARD,
    SAFETENSORS,
    Manifest,
    check_replaceable,
    publish,
    read_manifest,
    write_manifest,
)
from gistner.hookspecs import hookimpl
from gistner.intake import MAX_BODY_LENGTH, MAX_TITLE_LENGTH, as_document, missing_title
from gistner.loading import find_model, load, swapped, usable_cores
from gistner.model import Model, check_min_score
from gistner.pipeline import Pipeline, length_batches
from gistner.plugins import KINDS, Registry, default_registry
from gistner.recipe import Recipe, read_recipe
from gistner.schemes import Chunk, Scheme
from gistner.scoring import Score, Scores, score_entities
from gistner.sentences import sentence_spans
from gistner.span_scores import Calibration, log_odds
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
from gistner.terms import Term, term_list
from gistner.text import (
    FUNCTION_WORDS,
    POSITION,
    WORD_CHARACTER,
    could_be_chinese,
    fold_case,
    position_offsets,
    position_texts,
)
from gistner.whole import Sentence, body_sentences, section_key

__all__ = [
    "FUNCTION_WORDS",
    "GRAPHS",
    "KINDS",
    "MAIN_GRAPH",
    "MANIFEST",
    "MAX_BODY_LENGTH",
    "MAX_TITLE_LENGTH",
    "MODEL_CARD",
    "POSITION",
    "SAFETENSORS",
    "WORD_CHARACTER",
    "Allowed",
    "Array",
    "Arrays",
    "Calibration",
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
    "Sentence",
    "Span",
    "TagPath",
    "TagScores",
    "Tagger",
    "Term",
    "Weights",
    "as_document",
    "body_sentences",
    "check_min_score",
    "check_replaceable",
    "could_be_chinese",
    "default_registry",
    "find_model",
    "fold_case",
    "hookimpl",
    "length_batches",
    "load",
    "log_odds",
    "missing_title",
    "needs_extra",
    "position_offsets",
    "position_texts",
    "publish",
    "read_manifest",
    "read_recipe",
    "score_entities",
    "section_key",
    "sentence_spans",
    "swapped",
    "term_list",
    "usable_cores",
    "validate_options",
    "write_manifest",
]
