import itertools

import pytest

from gistner import Chunk, Scheme

CHUNKS = [Chunk(0, 1, "A"), Chunk(1, 4, "A"), Chunk(5, 7, "B")]


@pytest.mark.parametrize(
    ("name", "tags"),
    [
        ("BIO", "B-A B-A I-A I-A O B-B I-B"),
        ("BIOES", "S-A B-A I-A E-A O B-B E-B"),
        ("BMES", "S-A B-A M-A E-A O B-B E-B"),
        ("BILOU", "U-A B-A I-A L-A O B-B L-B"),
    ],
)
def test_round_trip(name, tags):
    scheme = Scheme(name, ["A", "B"])
    ids = scheme.encode(CHUNKS, 7)
    assert [scheme.tags[tag] for tag in ids] == tags.split()
    assert scheme.decode(ids) == CHUNKS


@pytest.mark.parametrize("name", ["BIO", "BIOES"])
def test_the_masks_allow_exactly_the_paths_that_chunks_encode_to(name):
    scheme = Scheme(name, ["A", "B"])
    for path in itertools.product(range(len(scheme.tags)), repeat=4):
        allowed = (
            scheme.can_start[path[0]]
            and scheme.can_end[path[-1]]
            and scheme.can_follow[path[:-1], path[1:]].all()
        )
        assert allowed == (scheme.encode(scheme.decode(path), 4) == list(path))


def test_only_well_formed_runs_of_an_illegal_path_count():
    scheme = Scheme("BIOES", ["A", "B"])
    tags = ["I-A", "E-A", "B-A", "E-B", "B-B", "B-A", "E-A", "B-B", "O", "E-B", "S-B", "B-A"]
    assert scheme.decode([scheme.tags.index(tag) for tag in tags]) == [Chunk(5, 7, "A"), Chunk(10, 11, "B")]
