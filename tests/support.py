import io
import json
import os
import random
import subprocess
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pytest

from gistner import Context, Evidence, Passage, Scheme, position_offsets
from gistner.cli import main

ROOT = Path(__file__).resolve().parent.parent
GISTNER = [sys.executable, "-m", "gistner"]
ARTICLES = ROOT / "examples/articles.jsonl"

AWKWARD_PIECES = [
    *"北京上海林若川访问的，。《》",
    *[
        "云州",
        "Norwick",
        "Mara Quill",
        "e\u0301",
        "İ",
        "ß",
        "ＡＢ１２",
        "3.14",
        "𠮷",
        "👩\u200d🔬",
        "❤️",
        "ｶﾞ",
        "㍿",
        "ﬁ",
    ],
    *[" ", "  ", "\u3000", "\t", "\n", "\xa0", "\u200b", "\ufeff", "\ufffd", "\0", "\u0301", "[SEP]", "<s>"],
]


def awkward_text(rng, most):
    return "".join(rng.choices(AWKWARD_PIECES, k=rng.randint(0, most)))


def awkward_documents(count, seed=0):
    rng = random.Random(seed)
    return [
        {"id": str(i), "title": awkward_text(rng, 25), "body": awkward_text(rng, 80)} for i in range(count)
    ]


def context(scheme=None):
    return Context(scheme or Scheme("BIOES", ["LOC"]), np.zeros(0), Path())


def passage(title, *gist, keywords=()):
    return Passage(title, position_offsets(title), [Evidence(0, len(text), text) for text in gist], keywords)


def fitted(stage, options, assets, documents=(), encoder=None):
    """A stage on its own, fitted into a new folder."""
    assets.mkdir()
    made = stage(options, Context(Scheme("BIO", ["LOC"]), np.zeros(0), assets, assets, encoder))
    made.fit(documents)
    return made


def tensors(arrays):
    import torch

    return {name: torch.as_tensor(array) for name, array in arrays.items()}


def cli(*arguments, stdin="", env=None, cwd=None):
    done = subprocess.run(
        [*GISTNER, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        cwd=cwd,
        timeout=300,
    )
    assert "Traceback" not in done.stderr
    return done


def cli_here(*arguments):
    """Like `cli`, but in this process: a new one takes seconds to import torch and its exporter."""
    command = ["gistner", *map(str, arguments)]
    with (
        pytest.MonkeyPatch.context() as patch,
        redirect_stdout(io.StringIO()) as stdout,
        redirect_stderr(io.StringIO()) as stderr,
        pytest.raises(SystemExit) as exited,
    ):
        patch.setattr(sys, "argv", command)
        main()
    code = exited.value.code or 0
    if isinstance(code, str):  # as the interpreter does
        print(code, file=stderr)
        code = 1
    assert "Traceback" not in stderr.getvalue()
    return subprocess.CompletedProcess(command, code, stdout.getvalue(), stderr.getvalue())


def records(text):
    return [json.loads(line) for line in text.split("\n") if line]


def write_records(path, items):
    path.write_text("".join(json.dumps(item, ensure_ascii=False) + "\n" for item in items), encoding="utf-8")
    return path


def spans(result):
    return [(entity.start, entity.end, entity.text, entity.label) for entity in result.entities]


def assert_same_entities(results, expected):
    results, expected = list(results), list(expected)
    assert [spans(result) for result in results] == [spans(result) for result in expected]
    scores = [[entity.score for result in side for entity in result.entities] for side in (results, expected)]
    assert scores[0], "nothing was compared"
    np.testing.assert_allclose(*scores, atol=1e-4)


def install_plugin(folder, name, source):
    """Lay out a distribution as pip would. Returns the environment in which it is installed."""
    (folder / f"{name}.py").write_text(source, encoding="utf-8")
    info = folder / f"{name}-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[gistner]\n{name} = {name}\n")
    return {"PYTHONPATH": str(folder)}
