import math
import sys

import networkx
import numpy as np
import pytest
import torch
from textrank4zh import util
from textrank4zh.Segmentation import Segmentation

import corpus
from gistner import Document, GistnerError, load, read_manifest
from gistner_plugins.encoders.transformer import TransformerEncoder, TransformerOptions
from gistner_plugins.keywords.options import KeywordOptions, TextRankOptions
from gistner_plugins.keywords.textrank import TextRank
from gistner_plugins.keywords.yake import Yake
from gistner_plugins.network import Encoded
from gistner_plugins.taggers.keyword_crf import KeywordCrfOptions, KeywordCrfTagger
from support import context, fitted, passage, tensors

BODY = "北京的学生喜欢足球。足球比赛吸引观众。学校组织足球训练。老师带领学生参观博物馆。北京下雨了。"


def test_textrank_ranks_a_hub_first_and_links_nothing_across_sentences(tmp_path):
    textrank = fitted(TextRank, TextRankOptions(count=4), tmp_path / "assets")
    # A star of three around "rats", a pair, and one word alone. Leaves of a star rank below a pair.
    body = "Storms. Apples and rats. Rats of Calder. Violins, trumpets. The rats in cellars."
    assert textrank.extract(Document("", body)) == ["rats", "violins", "trumpets", "apples"]


@pytest.mark.parametrize("window", [2, 3])
def test_textrank_agrees_with_the_graph_of_textrank4zh(tmp_path, window):
    stock = Segmentation().segment(BODY, lower=True)
    graph = networkx.Graph()
    graph.add_nodes_from(word for sentence in stock.words_all_filters for word in sentence)
    pairs = [pair for sentence in stock.words_no_stop_words for pair in util.combine(sentence, window)]
    graph.add_edges_from(pair for pair in pairs if all(word in graph for word in pair))
    ranks = networkx.pagerank(graph)
    found = fitted(TextRank, TextRankOptions(count=99, window=window), tmp_path / "a").extract(
        Document("", BODY)
    )
    assert [ranks[word] for word in found] == pytest.approx(sorted(ranks.values(), reverse=True))


def test_yake_finds_chinese_words_of_two_characters():
    keywords = Yake(KeywordOptions(count=4), context()).extract(Document("", BODY))
    assert len(keywords) == 4
    assert {"足球", "北京"} <= set(keywords)


def test_yake_agrees_with_its_library_on_plain_english():
    import yake

    body = (
        "Rats took aspirin in Norwick. The aspirin helped the rats. Mice took water. Norwick has many rats."
    )
    expected = [word for word, _ in yake.KeywordExtractor(n=1, top=5, dedup_lim=1).extract_keywords(body)]
    assert Yake(KeywordOptions(count=5), context()).extract(Document("", body)) == expected


@pytest.mark.parametrize("body", ["", "。。。", "the of 的"])
def test_a_body_may_have_no_keywords(tmp_path, body):
    for extractor in (fitted(TextRank, TextRankOptions(), tmp_path / "a"), Yake(KeywordOptions(), context())):
        assert extractor.extract(Document("标题", body)) == []


def test_keyword_attention_follows_equations_2_to_9(tmp_path):
    (tmp_path / "vectors.txt").write_text("云州 1 0\n白沙 0 1\n", encoding="utf-8")
    options = KeywordCrfOptions(vectors=str(tmp_path / "vectors.txt"), keyword_width=2, attention_width=2)
    tagger = fitted(KeywordCrfTagger, options, tmp_path / "assets")
    module = tagger.module(width=2)
    weights = {
        "keywords": [[1, 0], [0, 1]],
        "query": [[2, 0], [0, 1]],
        "key": [[math.log(3) / 2, 0], [0, 0]],
        "value": [[4, 0], [0, 8]],
    }
    module.load_state_dict({f"{n}.weight": torch.tensor(w) for n, w in weights.items()}, strict=False)
    passages = [passage("云", keywords=words) for words in (["云州", "未知", "白沙"], ["白沙"], [])]
    fused = module.features(Encoded(torch.tensor([[[1.0, 5.0]]] * 3)), tensors(tagger.featurise(passages)))
    # q = (2, 5), so u = (ln 3, 0) and alpha = (3/4, 1/4).
    np.testing.assert_allclose(fused[:, 0].detach(), [[2, 5, 3, 2], [2, 5, 0, 8], [2, 5, 0, 0]], atol=1e-5)


def test_without_vectors_the_keywords_start_from_the_encoders_embeddings(tmp_path):
    options = TransformerOptions(checkpoint=str(corpus.save_checkpoint("Bert", tmp_path / "checkpoint")))
    encoder = fitted(TransformerEncoder, options, tmp_path / "encoder")
    tagger = fitted(KeywordCrfTagger, KeywordCrfOptions(), tmp_path / "tagger", encoder=encoder)
    (rows,) = tagger.featurise([passage("云", keywords=["云州"])])["keyword_rows"]
    assert rows[rows >= 0].tolist() == encoder.text_subwords("云州")
    source = encoder.module(pretrained=True).model.get_input_embeddings().weight
    tables = (source - source.mean(0), tagger.module(32).keywords.weight[:, :32])
    cosines = [(unit := torch.nn.functional.normalize(table.detach())) @ unit.T for table in tables]
    np.testing.assert_allclose(*cosines, atol=1e-2)


def test_a_yake_model_names_its_extra(tiny_folder, monkeypatch):
    folder = tiny_folder("gist-noun-yake")
    assert read_manifest(folder).extras == ["yake"]
    monkeypatch.setitem(sys.modules, "yake", None)
    with pytest.raises(GistnerError, match=r'pip install "\.\[yake\]"'):
        load(folder)
