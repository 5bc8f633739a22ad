import sqlite3
from contextlib import closing

import pytest
from walkers import walk

from gaitdyn import Gallery, GalleryError
from gaitdyn.gallery.template_cache import StoredTemplates
from gaitdyn.matching import index, same_view

PEOPLE = 36


@pytest.fixture(scope="module")
def fitted_bytes(tmp_path_factory):
    with Gallery(tmp_path_factory.mktemp("large") / "p.gait") as gallery:
        gallery.enroll_all({f"p{p:02}": [walk(p, take=1), walk(p, take=2)] for p in range(PEOPLE)})
        gallery.fit()
    return gallery.path.read_bytes()


@pytest.fixture
def path(tmp_path, fitted_bytes):
    (tmp_path / "p.gait").write_bytes(fitted_bytes)
    return tmp_path / "p.gait"


@pytest.fixture
def learned(monkeypatch):
    """The ids of the people who get fitted."""
    people, keep = [], StoredTemplates.keep

    def noted(cache, tag, templates):
        people.extend(each.person for each in templates)
        return keep(cache, tag, templates)

    monkeypatch.setattr(StoredTemplates, "keep", noted)
    return people


def one(path, query):
    with closing(sqlite3.connect(path)) as sql, sql:
        return sql.execute(query).fetchone()


def test_only_a_newcomer_is_fitted_until_the_gallery_has_grown_by_a_quarter(path, learned):
    assert Gallery(path).identify(walk(3)).name == "p03"
    assert learned == []
    Gallery(path).enroll("new", [walk(50, take=1), walk(50, take=2)])
    Gallery(path).enroll("p03", walk(3, take=3))
    assert Gallery(path).identify(walk(50)).name == "new"
    assert sorted(learned) == [4, PEOPLE + 1]

    Gallery(path).enroll_all({f"p{p:02}": walk(p, take=4) for p in range(18)})
    learned.clear()
    Gallery(path).fit()
    assert len(learned) == PEOPLE + 1


def test_removing_refits_only_if_the_shape_space_learned_from_that_person(path, learned):
    gallery = Gallery(path)
    gallery.enroll("new", walk(50, take=1))
    gallery.fit()
    gallery.remove("new")
    assert one(path, "SELECT count(*) FROM parts") == (PEOPLE,)
    gallery.remove("p07")
    assert one(path, "SELECT (SELECT count(*) FROM parts), count(*) FROM bases") == (0, 0)


def test_a_shortlist_gives_the_full_answer_and_reads_few_networks(path, monkeypatch):
    full = [Gallery(path).identify(walk(person)) for person in range(0, PEOPLE, 5)]
    reads, read = [], StoredTemplates.read
    monkeypatch.setattr(
        StoredTemplates, "read", lambda *given: reads.append(given[2:]) or read(*given)
    )
    monkeypatch.setattr(index, "_CONTENDERS", 3)
    monkeypatch.setattr(index, "_FEWEST_RIVALS", 4)
    gallery = Gallery(path, shortlist=8)
    for person, expected in zip(range(0, PEOPLE, 5), full, strict=True):
        found = gallery.identify(walk(person))
        assert (found.name, len(found.ranking)) == (f"p{person:02}", 3)
        assert found.ranking[0].score == pytest.approx(expected.ranking[0].score)
    assert max(len(people) for stage, people in reads if stage == "fine") <= 3 + 4


def test_verify_and_other_methods_reach_people_off_the_shortlist(path):
    gallery = Gallery(path, shortlist=2)
    assert [gallery.verify(name, walk(4)).accepted for name in ("p04", "p30")] == [True, False]
    found = gallery.identify(walk(4), "gei")
    assert (found.name, len(found.ranking)) == ("p04", PEOPLE)


def test_a_model_of_one_look_takes_under_50_kb(path):
    gallery = Gallery(path)
    plain = ", ".join(f"'{name}'" for name in gallery.names if len(gallery.looks(name)) == 1)
    query = f"""
        SELECT max(length(digest) + length(template) + length(networks))
        FROM digests JOIN parts USING (id) JOIN people ON person = people.id WHERE name IN ({plain})
    """
    assert 0 < one(path, query)[0] <= 50_000


def test_a_damaged_part_is_an_error_and_not_an_answer(path):
    one(path, "UPDATE parts SET networks = zeroblob(length(networks)) WHERE id = 2")
    with pytest.raises(GalleryError, match="checksum"):
        Gallery(path).identify(walk(0))


def test_a_file_that_cannot_be_written_still_answers(path):
    Gallery(path).enroll("new", [walk(50, take=1), walk(50, take=2)])
    gallery, before = Gallery(path, shortlist=8), path.read_bytes()
    gallery._store.database._connection.execute("PRAGMA query_only = ON")
    assert gallery.identify(walk(50)).name == "new"
    assert path.read_bytes() == before


def test_someone_removed_while_the_space_is_learned_leaves_no_trace(path, monkeypatch):
    whitening_of = same_view.whitening_of

    def remove_meanwhile(*given):
        if "p01" in Gallery(path):
            Gallery(path).remove("p01")
        return whitening_of(*given)

    monkeypatch.setattr(same_view, "whitening_of", remove_meanwhile)
    gallery = Gallery(path)
    gallery.fit(afresh=True)
    assert one(path, "SELECT count(*) FROM bases") == (0,)
    assert "p01" not in [each.name for each in gallery.identify(walk(1)).ranking]
