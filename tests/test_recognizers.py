"""One contract for every built-in method."""

import numpy as np
import pytest
from walkers import EVERY_METHOD, rig_walk, silhouettes, walk

from gaitdyn import METHODS, Walk, limit_threads
from gaitdyn.gallery import DEFAULT_METHOD

PEOPLE = range(5)


@pytest.fixture(scope="module", params=list(METHODS))
def method(request):
    return EVERY_METHOD[request.param]


@pytest.fixture(scope="module")
def model(method):
    return method.fit([[rig_walk(person, take=take) for take in (1, 2, 3)] for person in PEOPLE])


def test_new_walks_are_named(model):
    assert [model.score(rig_walk(person)).argmax() for person in PEOPLE] == list(PEOPLE)


def test_a_probe_may_come_from_one_of_the_cameras(model):
    probes = [Walk({"side": silhouettes(person)}) for person in PEOPLE]
    assert [model.score(probe).argmax() for probe in probes] == list(PEOPLE)


@pytest.mark.parametrize(
    "options", [{"view": 270}, {"fps": 50, "frames": 150}, {"fps": 15, "frames": 45}]
)
def test_direction_and_frame_rate_do_not_matter(model, options):
    probes = [Walk({"side": silhouettes(person, **options)}) for person in PEOPLE]
    assert [model.score(probe).argmax() for probe in probes] == list(PEOPLE)


def test_a_model_survives_as_bare_arrays(method, model):
    arrays = model.to_arrays()
    assert not any(array.dtype.hasobject for array in arrays.values())
    np.testing.assert_array_equal(method.load(arrays).score(rig_walk(1)), model.score(rig_walk(1)))


def test_scoring_teaches_the_model_nothing(model):
    before = model.score(rig_walk(0))
    model.score(rig_walk(3))
    np.testing.assert_array_equal(model.score(rig_walk(0)), before)


def test_one_person_with_one_walk_is_enough(method):
    alone = method.fit([[walk(0, take=1)]])
    assert alone.score(walk(0))[0] > max(alone.score(walk(other))[0] for other in (1, 2, 3))


def test_someone_whom_a_camera_never_saw_gets_no_score_from_it(method):
    fitted = method.fit([[rig_walk(0, take=1)], [Walk({"side": silhouettes(1, take=1)})]])
    assert np.isnan(fitted.score(Walk({"front": silhouettes(0, 0)}))).tolist() == [False, True]
    assert fitted.score(rig_walk(1)).argmax() == 1


@pytest.mark.refits
def test_the_number_of_threads_does_not_change_the_scores(method):
    scores = []
    for threads in 1, 3:
        with limit_threads(threads):
            scores.append(method.fit([[walk(person, take=1)] for person in PEOPLE]).score(walk(0)))
    np.testing.assert_array_equal(*scores)


@pytest.mark.parametrize(
    "options", [{"pace": 0.75}, {"pace": 1.25}, {"bag": True}, {"coat": True}, {"noise": 0.7}]
)
def test_the_default_method_sees_through_pace_outfit_and_noise(default_model, options):
    assert [default_model.score(walk(person, **options)).argmax() for person in PEOPLE] == list(
        PEOPLE
    )


@pytest.fixture(scope="module")
def default_model():
    return METHODS[DEFAULT_METHOD].fit([[walk(p, take=take) for take in (1, 2)] for p in PEOPLE])
