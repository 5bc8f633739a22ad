"""Many tests fit the same few walkers, so each may borrow an earlier test's result, once.

Every further fit of the same input within a test is made afresh. Otherwise a test that compares
two galleries would compare one fit with itself.
"""

import hashlib
import pickle

from gaitdyn.base.parallel import thread_count
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.ehi.mlp import Mlp

_STATE_MAP, _TRAIN = ShapeDynamics.state_map, Mlp.train
_results = {}


def remember(monkeypatch):
    """For one test."""
    used = set()

    def borrowed(inputs, work):
        key = hashlib.sha256(pickle.dumps([inputs, thread_count()])).digest()
        if key in used:
            return work()
        used.add(key)
        if key not in _results:
            _results[key] = work()
        return _results[key]

    def state_map(method, people):
        views = [list(map(_content, own)) for own in people]
        return borrowed([method.shapes, method.axes, views], lambda: _STATE_MAP(method, people))

    def train(*given, **named):
        return borrowed([given, named], lambda: _TRAIN(*given, **named))

    monkeypatch.setattr(ShapeDynamics, "state_map", state_map)
    monkeypatch.setattr(Mlp, "train", train)


def _content(view):
    return view.frames.tobytes(), view.times_s.tobytes(), view.boxes_px.tobytes()
