import os
import pty
import signal
import subprocess
import time

import pytest

from support import ARTICLES, GISTNER, cli, records, spans, write_records

GOOD = '{"id": 1, "title": "代表团访问法国", "source": "wire"}\n'


def test_the_cli_agrees_with_python(zh_news):
    articles = records(ARTICLES.read_text(encoding="utf-8"))
    tagged = records(cli("tag", ARTICLES).stdout)
    found = [[(e["start"], e["end"], e["text"], e["label"]) for e in record["entities"]] for record in tagged]
    assert found == [spans(result) for result in zh_news.tag_many(articles)]


def test_standard_input_in_any_locale():
    (record,) = records(cli("tag", stdin=GOOD, env={"PYTHONIOENCODING": "ascii"}).stdout)
    assert (record["id"], record["metadata"], record["entities"][0]["text"]) == (
        "1",
        {"source": "wire"},
        "法国",
    )


def test_bad_lines_keep_their_places_and_fail_the_run(tmp_path):
    (tmp_path / "in.jsonl").write_text(GOOD + '{"title": \n{"id": "x"}\n' + GOOD, encoding="utf-8")
    done = cli("tag", "in.jsonl", "-o", "out.jsonl", cwd=tmp_path)
    assert done.returncode == 1
    assert "in.jsonl:2: broken JSON" in done.stderr
    assert "in.jsonl:3: no title" in done.stderr
    written = records((tmp_path / "out.jsonl").read_text(encoding="utf-8"))
    assert [(r["id"], "error" in r) for r in written] == [("1", False), ("", True), ("x", True), ("1", False)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["good.jsonl", "missing.jsonl"], "missing.jsonl: no such file"),
        (["bad.jsonl"], "nothing was written"),
        (["out.jsonl"], "also an input"),
        (["good.jsonl", "--selector", "window"], "The valid ones are: bertscore, body, case, first, lead"),
        (["good.jsonl", "--runtime", "torch"], "no weights that the runtime 'torch'"),
        (["good.jsonl", "--encoding", "utf-99"], "Unknown encoding"),
        (["good.jsonl", "--title", "云州"], "Give files"),
    ],
)
def test_a_failed_run_leaves_the_output_as_it_was(tmp_path, arguments, message):
    for name, text in {"good.jsonl": GOOD, "bad.jsonl": "{}", "out.jsonl": GOOD}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    done = cli("tag", *arguments, "-o", "out.jsonl", cwd=tmp_path)
    assert done.returncode == 1
    assert message in done.stderr
    assert (tmp_path / "out.jsonl").read_text(encoding="utf-8") == GOOD
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_the_output_as_it_was(tmp_path, number):
    output = tmp_path / "out.jsonl"
    output.write_text("before")
    with subprocess.Popen([*GISTNER, "tag", "-o", output], stdin=subprocess.PIPE) as process:
        process.stdin.write(GOOD.encode() * 4000)  # its results must overflow the write buffer
        process.stdin.flush()
        while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".*")):
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait() != 0
    assert output.read_text() == "before"
    assert number == signal.SIGKILL or list(tmp_path.iterdir()) == [output]


def test_a_terminal_gets_highlighted_titles_and_none_of_their_escapes():
    screen, terminal = pty.openpty()
    title = "[red]\x1b[2J 代表团访问法国"
    subprocess.run(
        [*GISTNER, "tag", "--title", title], stdout=terminal, env=os.environ | {"TERM": "xterm"}, check=True
    )
    shown = os.read(screen, 4096).decode()
    assert "[red]" in shown
    assert "m[法国 " in shown
    assert "\x1b[2J" not in shown


def test_evaluate(tmp_path):
    entities = [{"start": 5, "end": 7, "label": "LOC"}, {"start": 0, "end": 3, "label": "GROUP"}]
    path = write_records(tmp_path / "gold.jsonl", [{"title": "代表团访问法国", "entities": entities}])
    rows = [line.split() for line in cli("evaluate", path).stdout.splitlines()]
    assert rows[1:4] == [
        ["GROUP", "0.00", "0.00", "0.00", "1", "0"],
        ["LOC", "100.00", "100.00", "100.00", "1", "1"],
        ["all", "(micro)", "100.00", "50.00", "66.67", "2", "1"],
    ]
    assert "articles.jsonl:1: no labels" in cli("evaluate", ARTICLES).stderr


def test_training_without_the_extra_says_what_to_type(tmp_path):
    (tmp_path / "torch.py").write_text("raise ModuleNotFoundError(name='torch')")
    gold = write_records(tmp_path / "gold.jsonl", [{"title": "云", "entities": []}])
    done = cli(
        "train",
        "conv-windows",
        "--train",
        gold,
        "--dev",
        gold,
        "-o",
        "m",
        env={"PYTHONPATH": "."},
        cwd=tmp_path,
    )
    assert 'pip install ".[train]"' in done.stderr


@pytest.mark.parametrize(
    ("command", "name"), [("recipes", "conv-windows"), ("models", "zh-news"), ("plugins", "crf")]
)
def test_listings(command, name):
    assert name in cli(command).stdout
