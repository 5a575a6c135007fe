import pytest

import gistner
from conftest import SC_NER_MODELS, TSNER_MODELS
from gistner import RecipeError, read_recipe, validate_options
from gistner_plugins.training.settings import Settings


@pytest.mark.parametrize("name", gistner.default_registry().names("recipe"))
def test_built_in_recipes_are_valid_and_only_our_own_train_for_a_missing_body(name):
    assert (validate_options(Settings, read_recipe(name).training).drop_body > 0) == (
        name not in [*TSNER_MODELS, *SC_NER_MODELS, "en-patent", "small"]  # the last two select no gist
    )


@pytest.mark.parametrize("name", TSNER_MODELS)
def test_tsner_recipes_have_the_settings_of_its_appendix(name):
    recipe = read_recipe(name)
    settings = validate_options(Settings, recipe.training)
    assert len(TSNER_MODELS) == 15
    assert settings.batch_size == (4 if name == "longformer" else 16)
    assert (settings.distant_supervision, settings.distant_weight) == (name.endswith("-ds"), 1)
    if name == "bilstm-crf":
        assert (recipe.encoder.character_width, recipe.encoder.hidden_width) == (100, 300)
        assert (settings.epochs, settings.learning_rate) == (100, 1e-3)
    elif name != "softlexicon":
        assert (settings.epochs, settings.encoder_learning_rate, settings.learning_rate) == (20, 1e-5, 1e-3)
        assert ("wwm" in recipe.encoder.checkpoint) == name.startswith(("wwm", "gist"))
        assert recipe.encoder.max_length == (1024 if name == "longformer" else 512)
    if name.startswith("gist"):
        assert recipe.selector.sentences == 5
    if recipe.keywords:
        assert (recipe.tagger.keyword_width, recipe.tagger.attention_width) == (50, 150)


def test_overrides_and_written_out_defaults():
    recipe = read_recipe("bert-windows-zh", ["encoder.layers=4", "encoder.checkpoint=my/model", "scheme=BIO"])
    assert (recipe.encoder.layers, recipe.encoder.checkpoint, recipe.scheme) == (4, "my/model", "BIO")
    assert recipe.selector.context == 5


def test_naming_another_component_drops_only_the_old_options():
    encoder = read_recipe("bert-windows-zh", ["encoder.width=8", "encoder.name=conv"]).encoder
    assert encoder.width == 8
    assert "checkpoint" not in encoder.model_extra


@pytest.mark.parametrize(
    ("override", "message"),
    [
        (
            "tagger.name=crff",
            "Unknown tagger 'crff'. The valid ones are: crf, keyword-crf, lenient-softmax, seq2seq, softmax",
        ),
        (
            "selector.contxt=3",
            "unknown option selector.contxt; the valid ones are: budget, context, occurrences",
        ),
        ("encoder.width=-1", "encoder.width = -1: Input should be greater"),
        ("encoder.name=transformer", "encoder.checkpoint is missing"),
        ("encodr.width=3", "unknown option encodr; the valid ones are: decoder"),
        ("scheme=IOB9", "'BIO', 'BIOES'"),
        ("description.x=1", "description is not a table"),
        ("encoder.width", "has no value"),
    ],
)
def test_a_wrong_value_is_explained(override, message):
    with pytest.raises(RecipeError, match=message):
        read_recipe("conv-windows", [override])


def test_a_decoder_that_needs_a_lattice_says_so(registry):
    with pytest.raises(RecipeError, match=r"'viterbi'.* needs a lattice, which the tagger 'stepping'"):
        read_recipe("conv-windows", ["tagger.name=stepping"], registry)


def test_recipe_files(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_text(
        '[encoder]\r\nname = "conv"\r\n[tagger]\r\nname = "crf"\r\n', encoding="utf-8-sig", newline=""
    )
    assert read_recipe(path).selector.name == "none"
    path.write_text("[encoder]\nname = conv\n")
    with pytest.raises(RecipeError, match=r"mine\.toml: .*line 2"):
        read_recipe(path)
    with pytest.raises(RecipeError, match=r"Unknown recipe 'mine'\. The valid ones are: bert-crf, "):
        read_recipe("mine")
