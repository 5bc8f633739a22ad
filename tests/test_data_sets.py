"""The readers, on synthetic walkers saved in each data set's layout."""

import io
import pickle
import shutil
import tarfile
import zipfile
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePath

import numpy as np
import pytest
from films import crossing, film, nobody, overlap
from hypothesis import given, settings
from hypothesis import strategies as st
from walkers import masks, save_frames, silhouettes

from gaitdyn import InputError, evaluate
from gaitdyn.evaluation import Key, Protocol, archives, read_corpus
from gaitdyn.evaluation.manifest import read_manifest
from gaitdyn.sources.folders import numbered_frames
from gaitdyn.sources.pickles import read_pickled_array

PEOPLE = 1, 2, 3


def frames(person, take):
    return masks(person, take=take)[20:55]


def named(data, *protocol):
    report = evaluate(data, *protocol, methods="gei", jobs=1)
    return {(each.cameras, each.probes): str(each.rank()) for each in report.results}


def save_layout(root, folder, name, walks):
    for person in PEOPLE:
        for take, walk in enumerate(walks):
            save_frames(root / folder.format(p=person, w=walk), frames(person, take), name)
    return root


@pytest.mark.filterwarnings("ignore:left out for lack")
@pytest.mark.parametrize(
    ("folder", "name", "walks", "cell"),
    [
        ("p{p}/45_{w}", "p-45_1-{:03}.png", "13", ("45", "normal")),
        ("{p:03}/{w}", "{:03}.png", ["fn00", "fq01"], ("", "fast")),
        ("moboBgSub/0400{p}/{w}/vr03_7", "sil1{:04}.pbm", ["slowWalk", "ball"], ("vr03", "ball")),
    ],
    ids=["CASIA-A", "CASIA-C", "MoBo"],
)
def test_layouts(tmp_path, folder, name, walks, cell):
    assert named(save_layout(tmp_path, folder, name, walks)) == {cell: "100.0 (3/3)"}


def test_ou_mvlp_has_the_fields_split_and_goes_across_views(tmp_path):
    rules, everyone = Protocol.load("ou-mvlp"), [f"{n:05}" for n in range(1, 10308)]
    assert list(filter(rules.is_background, everyone)) == everyone[:-1:2]
    assert list(filter(rules.is_tested, everyone)) == [*everyone[1::2], "10307"]
    for person, view, take in product(range(1, 5), (75, 90), (0, 1)):
        folder = tmp_path / f"Silhouette_{view:03}-0{take}/{person:05}"
        save_frames(folder, masks(person, view, take=take)[20:55], "{:04}.png")
    report = evaluate(tmp_path, jobs=1)
    assert report.results[0].people == ["00002", "00004"]
    assert str(report.crossed("fused", "normal")) == "100.0 (4/4)"


@pytest.mark.parametrize("given", ["OU/Silhouette_090-01.7z", "OU"])
def test_a_7z_must_be_unpacked(tmp_path, given):
    (tmp_path / "OU").mkdir()
    (tmp_path / "OU/Silhouette_090-01.7z").write_bytes(b"7z\xbc\xaf\x27\x1c")
    with pytest.raises(InputError, match=r"090-01\.7z: .* Unpack it"):
        evaluate(tmp_path / given)


def rows_with(tmp_path, **changed):
    rows = [
        {"person": p, "walk": w, "camera": c, "path": f"{p}{w}{c}"}
        for p, w, c in product(["Ada", "Benjamin", "Chen"], ["old-01", "new"], ["side", "front"])
    ]
    rows[4] |= changed
    lines = [",".join(rows[0]), *(",".join(row.values()) for row in rows)]
    (tmp_path / "set.csv").write_text("\n".join(lines))
    return read_manifest(tmp_path / "set.csv")


@pytest.mark.parametrize("changed", [{"camera": "SIDE"}, {"walk": "OLD-1"}])
def test_letter_case_and_zeros_do_not_split_a_camera_or_a_walk(tmp_path, changed):
    assert rows_with(tmp_path, **changed) == rows_with(tmp_path)


@pytest.mark.parametrize(
    ("changed", "meant"),
    [
        ({"camera": "sdie"}, "side"),
        ({"camera": ""}, "side"),
        ({"walk": "old_01"}, "old-01"),
        ({"person": "Benjmin"}, "Benjamin"),
    ],
)
def test_a_slip_in_one_row_is_named(tmp_path, changed, meant):
    with pytest.raises(InputError, match=f"line 6: hardly any row has .* Is it '{meant}'"):
        rows_with(tmp_path, **changed)


@pytest.mark.parametrize(
    ("right", "slip", "meant"),
    [
        ("Chen,new", "Chenn,new", "Chen"),
        ("Chen,new", "Chen,nwe", "new"),
        ("n,new,side", "n,new,sdie", "side"),
    ],
)
def test_a_slip_in_each_row_of_a_walk_is_named(tmp_path, right, slip, meant):
    manifest = (Path(__file__).parents[1] / "datasets/examples/demo.csv").read_text()
    assert manifest.count(right) == 2
    (tmp_path / "m.csv").write_text(manifest.replace(right, slip))
    with pytest.raises(InputError, match=f"Is it '{meant}'"):
        evaluate(tmp_path / "m.csv")


@pytest.mark.parametrize("changed", [{"walk": "old-02"}, {"camera": "roof"}, {"person": "Zoe"}])
def test_a_name_of_its_own_is_no_slip(tmp_path, changed):
    assert rows_with(tmp_path, **changed)[4].key._asdict().items() >= changed.items()


@pytest.fixture(scope="module")
def casia_b(tmp_path_factory):
    """The tree, with one empty folder, as in the download; its tarballs; and their zip."""
    root = tmp_path_factory.mktemp("données")
    walks = ["nm-01", "nm-05", "bg-01", "cl-02"]
    tree = save_layout(root / "tree" / "GaitDatasetB-silh", "{p:03}/{w}/090", "1-{:03}.png", walks)
    (tree / "002/bg-02/090").mkdir(parents=True)
    (tree / "001/nm-05/090/Thumbs.db").touch()
    for person in tree.iterdir():
        shutil.make_archive(
            root / "tarballs/GaitDatasetB-silh" / person.name, "gztar", tree, person.name
        )
    shutil.make_archive(root / "download/GaitDatasetB-silh", "zip", root / "tarballs")
    shutil.make_archive(root / "frames", "zip", root / "tree")
    return root


@pytest.mark.parametrize(
    "where",
    [
        "tree",
        "tree/GaitDatasetB-silh",
        "tarballs",
        "download",
        "download/GaitDatasetB-silh.zip",
        "frames.zip",
    ],
)
def test_casia_b_as_downloaded_or_unpacked_from_either_level(casia_b, where):
    expected = {"normal": "100.0 (3/3)", "bag": "75.0 (3/4)", "coat": "100.0 (3/3)"}
    assert named(casia_b / where) == {("090", probes): rate for probes, rate in expected.items()}


def test_a_truncated_download_is_refused(casia_b, tmp_path):
    for whole in (
        casia_b / "download/GaitDatasetB-silh.zip",
        casia_b / "tarballs/GaitDatasetB-silh/001.tar.gz",
    ):
        (tmp_path / whole.name).write_bytes(whole.read_bytes()[:-9000])
        with pytest.raises(InputError, match="damaged or incomplete"):
            named(tmp_path / whole.name)


def test_opengait_pickles(tmp_path):
    path = tmp_path / "007/nm-01/090/090.pkl"
    path.parent.mkdir(parents=True)
    path.write_bytes(pickle.dumps(silhouettes(0).frames))
    corpus, _ = read_corpus(tmp_path, jobs=1)
    assert list(corpus) == [Key("007", "nm-01", "090")]
    assert len(corpus.walk("007", "nm-01", ["090"])) == 75


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
@pytest.mark.parametrize("change", [np.asarray, np.asfortranarray, lambda a: a.astype(">f4")])
def test_every_pickle_protocol(protocol, change):
    array = change(np.arange(200, 224, dtype=np.uint8).reshape(2, 3, 4))
    np.testing.assert_array_equal(read_pickled_array(pickle.dumps(array, protocol)), array)


def test_a_pickle_cannot_run_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return Path.mkdir, (tmp_path / "sprung",)

    for content in Trap(), np.array([Trap()]), np.array(["text"]), {"a": 1}, list(range(5000)):
        with pytest.raises(InputError, match="not a pickle of one array"):
            read_pickled_array(pickle.dumps(content))
    assert not (tmp_path / "sprung").exists()


def test_archive_members_never_reach_the_disk(casia_b, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with tarfile.open("set.tar", "w") as archive:
        archive.add(casia_b / "tree/GaitDatasetB-silh/001", "001")
        for name in "../escaped.png", f"{tmp_path}/absolute.png":
            archive.addfile(tarfile.TarInfo(name), io.BytesIO())
        link = tarfile.TarInfo("001/nm-01/090/1-099.png")
        link.type, link.linkname = tarfile.SYMTYPE, "/etc/hostname"
        archive.addfile(link)
    corpus, _ = read_corpus("set.tar", jobs=1)
    assert len(corpus.walk("001", "nm-01", ["090"])) == 35
    assert list(tmp_path.iterdir()) == [tmp_path / "set.tar"]
    assert not (tmp_path.parent / "escaped.png").exists()


@pytest.mark.parametrize("limit", ["MAX_MEMBER_BYTES", "_ALLOWANCE_BYTES"])
def test_an_archive_that_expands_too_far_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 2**20)
    with zipfile.ZipFile(tmp_path / "bomb.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("001/nm-01/090/1.png", bytes(2**23))
    with pytest.raises(InputError, match="past the limit"):
        read_corpus(tmp_path / "bomb.zip", jobs=1)


def test_a_folder_with_no_known_layout_points_to_manifests(tmp_path):
    with pytest.raises(InputError, match=r"no layout.*CSV manifest"):
        read_corpus(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "person,walk,camera,path,fps\nZoë,1,side,a/b c.npy,12.5\n",
        "\ufeffperson,walk,camera,path,fps\r\nZoë,1,side,a\\b c.npy,12.5\r\n",
        "sep=;\nPerson;Walk;Camera;Path;FPS\nZoë;1;side;a/b c.npy;12,5\n;;;;\n\n",
        "May\t\n\nFile\tnote\tSubject\tSequence\tView\tfps\na/b c.npy\tok\tZoë\t1\tside\t12.5",
        ',"person", "walk", camera , path,fps,\r7, Zoe\u0308 , 1, side, "a/b c.npy",12.5,\r',
    ],
)
def test_manifests_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "m.csv").write_bytes(text.encode())
    assert read_manifest(tmp_path / "m.csv") == [
        (Key("Zoë", "1", "side"), tmp_path / "a/b c.npy", 12.5)
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"who,path\nAda,a", "no header row"),
        (b"person,walk,path\n", "no recordings"),
        (b"person,walk,path\nAda,1,a\n,2,b", "line 3: the person is empty"),
        (b"person,walk,path\nAda,1,a\nAda,1,b", "line 3 repeats"),
        (b"person,walk,path\nLovelace, Ada,1,a", "line 2 has more cells"),
        (b"person,walk,path\n007,1,a\n7,2,b", "one person"),
        (b"person,walk,path,fps\nAda,1,a,quick", "not a number"),
        (b"person,subject,walk,path\nAda,Ben,1,a", "two columns"),
        ("person,walk,path\nZoë,1,a".encode("cp1252"), "CSV UTF-8"),
    ],
)
def test_ambiguous_manifests_name_the_cause(tmp_path, data, cause):
    (tmp_path / "m.csv").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        read_manifest(tmp_path / "m.csv")


def test_an_archive_member_with_a_huge_number_is_a_stray():
    names = [PurePath(f"{number}.png") for number in (1, 2, "9" * 5000)]
    assert [number for number, _ in numbered_frames(names)] == [1, 2]


@given(
    seed=st.sampled_from(
        [b"person,walk,path,fps\nAda,1,a,25", pickle.dumps(np.ones((2, 2, 2), "u1"))]
    ),
    place=st.integers(0, 150),
    junk=st.binary(max_size=6),
    cut=st.integers(0, 4),
)
@settings(max_examples=300)
def test_mangled_files_give_a_result_or_an_input_error(tmp_path_factory, seed, place, junk, cut):
    path = tmp_path_factory.getbasetemp() / "mangled"
    path.write_bytes(seed[:place] + junk + seed[place + cut :])
    with suppress(InputError):
        assert all(row.key.person and 5 <= row.fps <= 1000 for row in read_manifest(path))
    with suppress(InputError):
        assert read_pickled_array(path.read_bytes()).dtype.kind in "biuf"


def test_casia_b_videos_use_their_empty_scenes(tmp_path):
    # On a treadmill, the scene behind the walker can come only from the other video.
    for person in 1, 2:
        film(tmp_path / f"00{person}-bkgrd-090.avi", nobody(10))
        for take, walk in enumerate(["nm-01", "nm-05", "bg-01", "cl-01"]):
            truth = crossing(person, seconds=2, take=take, treadmill=True)
            film(tmp_path / f"00{person}-{walk}-090.avi", truth)
    corpus, _ = read_corpus(tmp_path, jobs=1)
    assert len(list(corpus)) == 8
    assert overlap(corpus.walk("002", "cl-01", ["090"]), truth) > 0.8


def test_each_passage_of_a_kth_video_is_a_walk(tmp_path):
    passages = [crossing(1, view, take=take) for take, view in enumerate((90, 270, 90))]
    film(tmp_path / "person07_walking_d1_uncomp.avi", np.concatenate(passages))
    corpus, rules = read_corpus(tmp_path, jobs=1)
    assert [(key.person, key.walk, rules.in_gallery(key)) for key in corpus] == [
        ("07", "d1-1", True),
        ("07", "d1-2", True),
        ("07", "d1-3", False),
    ]
