import datetime
import decimal
import os
from dataclasses import replace
from tempfile import TemporaryDirectory

import pyarrow
import pyarrow.parquet
import pytest
from filelock import FileLock

from gistner import InputError
from gistner_plugins.commands.bulk import Job, run_job
from gistner_plugins.commands.problems import Problems
from servers import OBEDIENT_PLUGIN, kill_with_descendants, started, wait_until
from support import ARTICLES, GISTNER, cli, cli_here, install_plugin, records, write_records


def results_in(folder):
    return [record for part in sorted(folder.glob("*.jsonl")) for record in records(part.read_text("utf-8"))]


def numbered(start, stop, body="fine"):
    return [{"id": str(number), "title": "总理访问法国", "body": body} for number in range(start, stop)]


def write_parquet(path, rows):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    return path


@pytest.mark.ray
def test_a_killed_job_finishes_with_every_document_once(tmp_path):
    env, inputs, output = (
        install_plugin(tmp_path, "obedient", OBEDIENT_PLUGIN),
        tmp_path / "in",
        tmp_path / "out",
    )
    inputs.mkdir()
    write_records(inputs / "a.jsonl", [*numbered(0, 2100), {"id": "2100"}])
    write_parquet(inputs / "b.parquet", numbered(2101, 2200))
    write_records(inputs / "c.jsonl", numbered(2200, 2210, "hold"))
    command = ("tag", inputs, "-o", output, "--selector", "obedient", "--ray-address", "local")
    (tmp_path / "hold").touch()
    with (
        TemporaryDirectory() as scratch,
        started(*GISTNER, *command, env=env | {"RAY_TMPDIR": scratch}) as job,
    ):
        wait_until(lambda: any(output.glob("*.jsonl")))
        kill_with_descendants(job.pid)
    finished = {part: part.stat().st_ino for part in output.glob("*.jsonl")}
    (tmp_path / "hold").unlink()

    done = cli(*command, env=env)
    assert "resuming after" in done.stderr
    assert "a.jsonl:2101: no title" in done.stderr
    assert done.stderr.endswith("1 bad document; 2,209 tagged.\n")
    assert [record["id"] for record in results_in(output)] == list(map(str, range(2210)))
    assert all(record["entities"] for record in results_in(output) if "error" not in record)
    assert {part: part.stat().st_ino for part in finished} == finished


@pytest.mark.ray
def test_a_part_that_crashes_its_workers_is_named_and_the_rest_are_done(tmp_path):
    env = install_plugin(tmp_path, "obedient", OBEDIENT_PLUGIN)
    files = [write_records(tmp_path / f"{body}.jsonl", numbered(0, 3, body)) for body in ("crash", "fine")]
    done = cli(
        "tag", *files, "-o", tmp_path / "out", "--selector", "obedient", "--ray-address", "local", env=env
    )
    assert done.returncode == 1
    assert "on each of 000000-000000.jsonl. All other parts are done" in done.stderr
    assert len(results_in(tmp_path / "out")) == 3


def test_a_job_takes_new_files_and_refuses_any_other_change(tmp_path, zh_news):
    def run_twice_over(sources, split, tag):
        parts = [part for source in sources for part in split(source)]
        yield from [(name, tag(zh_news, part)) for name, part in parts] * 2
        assert [part for source in sources for part in split(source)] == parts, "a reader must repeat itself"

    def run(job, *files):
        run_job(job, files, tmp_path / "out", run_twice_over, Problems())
        return [int(record["id"]) for record in results_in(tmp_path / "out")]

    job = Job(zh_news.fingerprint, None, "utf-8", False, "", 0.0, False, False, part_documents=2)
    first, second = (
        write_records(tmp_path / "z", numbered(0, 5)),
        write_records(tmp_path / "a", numbered(5, 7)),
    )
    assert run(job, first, first) == [*range(5)]
    assert run(job, second, first) == [*range(7)]
    with pytest.raises(InputError, match="a change to the model"):
        run(replace(job, fingerprint="another"), first, second)
    with pytest.raises(InputError, match="a change to the setting min_score"):
        run(replace(job, min_score=0.5), first, second)
    with FileLock(tmp_path / "out/.job.lock"), pytest.raises(InputError, match="another job"):
        run(job, first, second)
    write_records(first, numbered(0, 6))
    with pytest.raises(InputError, match=f"a change to {first}"):
        run(job, first, second)


def test_a_job_never_writes_among_other_files(tmp_path):
    kept = write_records(tmp_path / "kept.jsonl", numbered(0, 1))
    for inputs, output, message in (
        (ARTICLES, tmp_path, "a folder of its own"),
        (ARTICLES, kept, "a folder of its own"),
        (tmp_path, tmp_path / "results", "outside the inputs"),
        ("-", tmp_path / "results", "needs a file"),
    ):
        assert message in cli_here("tag", inputs, "-o", output, "--ray-address", "local").stderr
    assert os.listdir(tmp_path) == ["kept.jsonl"]  # noqa: PTH208


def test_parquet_gives_what_json_lines_do(tmp_path):
    path = write_parquet(tmp_path / "articles.parquet", records(ARTICLES.read_text("utf-8")))
    assert cli("tag", path).stdout == cli("tag", ARTICLES).stdout != ""


def test_parquet_columns_of_other_names_and_types(tmp_path):
    row = {"ID": 7, "Headline": "总理访问法国".encode(), "正文": None, "day": datetime.date(2020, 1, 2)}
    row |= {"price": decimal.Decimal("1.50"), "rank": float("nan"), "tags": ["a"], "hash": b"\xff"}
    path = write_parquet(
        tmp_path / "rows.parquet", [row, row | {"Headline": None}, row | {"Headline": b"\xff"}]
    )
    good, untitled, undecodable = records(cli("tag", path).stdout)
    assert (good["id"], good["entities"][0]["text"]) == ("7", "法国")
    assert good["metadata"] == {
        "day": "2020-01-02",
        "price": "1.50",
        "rank": None,
        "tags": ["a"],
        "hash": "ff",
    }
    assert "row 2: no title" in untitled["error"]
    assert "row 3: this is not utf-8" in undecodable["error"]
    path.write_bytes(path.read_bytes()[:-20])
    assert "not a whole Parquet file" in cli("tag", path).stderr
