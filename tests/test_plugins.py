import subprocess
import sys

import pytest

import gistner
from gistner import Component, Decoder, PluginError, Selector, Span, TagPath
from support import ARTICLES, cli, install_plugin, records


def load_with(kind, factory):
    registry = gistner.Registry()
    registry.add(kind, Component("mine", factory), "my-package")
    return gistner.load("zh-news", registry=registry, **{kind: "mine"})


def selector_of(select):
    return type("Mine", (Selector,), {"select": lambda self, document: select(document)})


def decoder_of(path):
    def decode(self, scores, allowed):
        return [[TagPath(path(length), 0.0)] for length in scores.lengths]

    return type("Mine", (Decoder,), {"decode": decode})


def test_the_example_package_runs_by_name():
    done = cli("tag", ARTICLES, "--selector", "lead", "--decoder", "places-only")
    entities = [entity for record in records(done.stdout) for entity in record["entities"]]
    assert {entity["label"] for entity in entities} == {"LOC"}
    assert {piece["start"] for entity in entities for piece in entity["evidence"]} == {0}
    assert "gistner-example-plugin" in cli("plugins").stdout


def test_the_gist_is_trimmed_to_the_budget():
    model = load_with(
        "selector", selector_of(lambda document: [Span(0, 100), Span(100, len(document.body))] * 2)
    )
    gist = model.pipeline.prepare(gistner.Document("北京", "北京市" * 1000)).gist
    assert [(piece.start, piece.end) for piece in gist] == [(0, 100), (100, 256)]


@pytest.mark.parametrize("spans", [[Span(0, 99)], [Span(-1, 2)], [Span(2, 1)], [(0.5, 2)], ["正文"], None])
def test_a_selector_with_bad_spans_is_named(spans):
    with pytest.raises(PluginError, match=r"selector 'mine' \(from my-package\)"):
        load_with("selector", selector_of(lambda _: spans)).tag("北京下雨", "正文")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (lambda length: [0] * (length + 1), "one tag a position"),
        (lambda length: [99] * length, "tag ids must lie between"),
        (lambda length: [-1] * length, "tag ids must lie between"),
        (lambda length: [0.5] * length, "TypeError"),
        (lambda length: [1] * length, "masks do not allow"),
    ],
)
def test_a_decoder_with_bad_paths_is_named(path, cause):
    with pytest.raises(PluginError, match=rf"decoder 'mine' \(from my-package\).*{cause}"):
        load_with("decoder", decoder_of(path)).tag("北京下雨")


def test_a_document_that_breaks_a_plugin_fails_alone():
    model = load_with("decoder", decoder_of(lambda length: [0] * length if length != 3 else None))
    results = list(model.tag_many(["一", "一二", "一二三", "一二三四", "一二三四五"]))
    assert [result.error_kind for result in results] == [None, None, "plugin", None, None]


def test_two_components_of_one_name_name_both_packages():
    registry = gistner.Registry()
    registry.add("decoder", Component("greedy", object), "rival")
    with pytest.raises(PluginError, match="gistner and rival both provide the decoder 'greedy'"):
        gistner.load(decoder="greedy", registry=registry)
    assert gistner.load(registry=registry).tag("北京下雨").entities


HOOK = "from gistner import Component, hookimpl\n@hookimpl\ndef gistner_{}():\n    return {}\n"


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_installed", "not_installed"),
        (HOOK.format("selectors", "1 / 0"), "ZeroDivisionError"),
        (HOOK.format("selectors", "['theirs']"), "gistner.Component"),
        (HOOK.format("selector", "[]"), "unknown hook 'gistner_selector'"),
        (HOOK.format("selectors", "[Component('theirs', 'not_installed:Theirs')]"), "not_installed"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_only_what_needs_it(tmp_path, source, cause):
    env = install_plugin(tmp_path, "shaky", source)
    assert records(cli("tag", "--title", "北京下雨", env=env).stdout)[0]["entities"]
    done = cli("tag", "--title", "北京下雨", "--selector", "theirs", env=env)
    assert done.returncode == 1
    assert "shaky" in done.stderr
    assert cause in done.stderr


@pytest.mark.parametrize("hook", ["commands", "formats", "runtimes"])
def test_a_broken_component_that_was_not_asked_for_stops_nothing(tmp_path, hook):
    env = install_plugin(
        tmp_path, "shaky", HOOK.format(hook, "[Component('theirs', 'not_installed:Theirs')]")
    )
    assert cli("tag", ARTICLES, env=env).returncode == 0


def test_listing_and_tagging_import_nothing_heavy():
    program = (
        "import sys, gistner, gistner.cli\n"
        "gistner.cli.build_app(gistner.default_registry())\n"
        "assert 'onnxruntime' not in sys.modules\n"
        "gistner.load().tag('北京下雨')\n"
        "print(sorted({'torch', 'transformers', 'ray', 'grpc'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"
