"""Registers the built-ins. Whatever needs a heavy library is named by string, and imported on use."""

from pathlib import Path

from gistner import Component, hookimpl
from gistner_plugins.decoders.beam import Beam, BeamOptions, RestrictedBeam, RestrictedBeamOptions
from gistner_plugins.encoders.bilstm import BilstmEncoder, BilstmOptions
from gistner_plugins.encoders.conv import ConvEncoder, ConvOptions
from gistner_plugins.encoders.direct_fusion import DirectFusionEncoder
from gistner_plugins.encoders.longformer import LongformerEncoder, LongformerOptions
from gistner_plugins.encoders.softlexicon import SoftLexiconEncoder, SoftLexiconOptions
from gistner_plugins.encoders.token_classifier import TokenClassifierEncoder, TokenClassifierOptions
from gistner_plugins.encoders.transformer import TransformerEncoder, TransformerOptions
from gistner_plugins.encoders.word_level import (
    FeatureEncoder,
    FeatureOptions,
    WordLstmEncoder,
    WordLstmOptions,
)
from gistner_plugins.keywords.options import KeywordOptions, TextRankOptions
from gistner_plugins.selectors.case import CaseSelector
from gistner_plugins.selectors.in_order import BodySelector, FirstSelector, SentenceOptions
from gistner_plugins.selectors.neural import BertScoreOptions, BertScoreSelector, SbertOptions, SbertSelector
from gistner_plugins.selectors.none import NoSelector
from gistner_plugins.selectors.noun import NounOptions, NounSelector
from gistner_plugins.selectors.windows import WindowOptions, WindowSelector
from gistner_plugins.selectors.wmd import WmdOptions, WmdSelector
from gistner_plugins.taggers.keyword_crf import KeywordCrfOptions, KeywordCrfTagger
from gistner_plugins.taggers.lattice import CrfTagger, SoftmaxTagger, TaggerOptions
from gistner_plugins.taggers.lenient import LenientTagger
from gistner_plugins.taggers.seq2seq import Seq2SeqOptions, Seq2SeqTagger

_HERE = Path(__file__).parent


@hookimpl
def gistner_formats() -> list[Component]:
    return [
        Component("jsonl", "gistner_plugins.formats.jsonl:JsonLines", summary="One JSON object a line"),
        Component("parquet", "gistner_plugins.formats.parquet:Parquet", summary="A row a document"),
        Component("pubtator", "gistner_plugins.formats.pubtator:PubTator", summary="Titles and abstracts"),
        Component("brat", "gistner_plugins.formats.brat:Brat", summary="Pairs of .txt and .ann files"),
        Component("patent", "gistner_plugins.formats.patent_xml:PatentXml", summary="USPTO, EPO and ST.36"),
    ]


@hookimpl
def gistner_selectors() -> list[Component]:
    return [
        Component("none", NoSelector, summary="Reads the title alone"),
        Component("windows", WindowSelector, WindowOptions, "The body around pieces of the title"),
        Component("case", CaseSelector, summary="Where the body shows the letter case of the title's words"),
        Component("body", BodySelector, summary="Every sentence"),
        Component("first", FirstSelector, SentenceOptions, "The first sentences"),
        Component("noun", NounSelector, NounOptions, "Sentences that share a noun with the title"),
        Component("wmd", WmdSelector, WmdOptions, "The nearest sentences by Word Mover's Distance"),
        Component("sbert", SbertSelector, SbertOptions, "The nearest sentences by SBERT embeddings"),
        Component("bertscore", BertScoreSelector, BertScoreOptions, "The nearest sentences by BERTScore"),
    ]


@hookimpl
def gistner_keyword_extractors() -> list[Component]:
    return [
        Component("textrank", "gistner_plugins.keywords.textrank:TextRank", TextRankOptions, "By PageRank"),
        Component("yake", "gistner_plugins.keywords.yake:Yake", KeywordOptions, "By word statistics"),
    ]


@hookimpl
def gistner_encoders() -> list[Component]:
    return [
        Component("conv", ConvEncoder, ConvOptions, "A small, fast convolutional network"),
        Component("transformer", TransformerEncoder, TransformerOptions, "A Hugging Face encoder"),
        Component(
            "token-classifier", TokenClassifierEncoder, TokenClassifierOptions, "A Hugging Face tagger's body"
        ),
        Component("bilstm", BilstmEncoder, BilstmOptions, "A character BiLSTM over the title"),
        Component("softlexicon", SoftLexiconEncoder, SoftLexiconOptions, "That BiLSTM with dictionary words"),
        Component("longformer", LongformerEncoder, LongformerOptions, "Sliding windows, and a global title"),
        Component(
            "direct-fusion", DirectFusionEncoder, TransformerOptions, "Pools the title's tokens in the body"
        ),
        Component("word-lstm", WordLstmEncoder, WordLstmOptions, "A BiLSTM over word vectors and spellings"),
        Component("features", FeatureEncoder, FeatureOptions, "Linear in the features of nearby words"),
    ]


@hookimpl
def gistner_taggers() -> list[Component]:
    return [
        Component("softmax", SoftmaxTagger, TaggerOptions, "Scores each position on its own"),
        Component("lenient-softmax", LenientTagger, TaggerOptions, "The same; any tag may open an entity"),
        Component("crf", CrfTagger, TaggerOptions, "A linear-chain conditional random field"),
        Component("keyword-crf", KeywordCrfTagger, KeywordCrfOptions, "A CRF after attention to keywords"),
        Component("seq2seq", Seq2SeqTagger, Seq2SeqOptions, "A sentence classifier, then an LSTM decoder"),
    ]


@hookimpl
def gistner_decoders() -> list[Component]:
    return [
        Component(
            "greedy", "gistner_plugins.decoders.greedy:Greedy", summary="The best legal tag at each step"
        ),
        Component("viterbi", "gistner_plugins.decoders.viterbi:Viterbi", summary="The best legal path"),
        Component("beam", Beam, BeamOptions, "Beam search, which may return illegal paths"),
        Component(
            "restricted-beam", RestrictedBeam, RestrictedBeamOptions, "Legal paths, and a transition prior"
        ),
    ]


@hookimpl
def gistner_runtimes() -> list[Component]:
    return [
        Component("onnx", "gistner_plugins.runtimes.onnx_runtime:OnnxRuntime", summary="CPUs, without torch"),
        Component("torch", "gistner_plugins.runtimes.torch_runtime:TorchRuntime", summary="GPUs and CPUs"),
        Component("torch-bf16", "gistner_plugins.runtimes.torch_runtime:Bf16Runtime", summary="In bfloat16"),
        Component("torch-fp16", "gistner_plugins.runtimes.torch_runtime:Fp16Runtime", summary="In float16"),
    ]


@hookimpl
def gistner_recipes() -> list[Component]:
    return [Component(path.stem, path) for path in _HERE.glob("recipes/*.toml")]


@hookimpl
def gistner_models() -> list[Component]:
    bundled = [Component(path.parent.name, path.parent) for path in _HERE.glob("models/*/manifest.json")]
    return [*bundled, Component("en-news", _HERE / "recipes/en-news.toml")]


@hookimpl
def gistner_model_sources() -> list[Component]:
    summary = "A Hugging Face name reads owner/model."
    return [Component("hugging-face", "gistner_plugins.hugging_face.source:model_folder", summary=summary)]


@hookimpl
def gistner_commands() -> list[Component]:
    modules = {
        name: name for name in ("tag", "train", "distill", "calibrate", "evaluate", "check", "compare")
    }
    modules |= dict.fromkeys(("recipes", "models", "plugins"), "listings")
    return [Component(name, f"gistner_plugins.commands.{module}:{name}") for name, module in modules.items()]
