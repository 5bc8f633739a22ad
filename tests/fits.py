"""Many tests fit the same few walkers. These pure functions are run once for each input."""

import hashlib
import pickle

from gaitdyn.base.parallel import thread_count
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.ehi.mlp import Mlp
from gaitdyn.silhouettes.summaries import fingerprint

_STATE_MAP, _TRAIN = ShapeDynamics.state_map, Mlp.train
_results = {}


def _once(key, work):
    if key not in _results:
        _results[key] = work()
    return _results[key]


def _state_map(method, people):
    views = [
        [(fingerprint(v), v.times_s.tolist(), v.boxes_px.tolist()) for v in own] for own in people
    ]
    return _once(
        _digest(method.shapes, method.axes, views, thread_count()),
        lambda: _STATE_MAP(method, people),
    )


def _train(*given, **named):
    return _once(_digest(given, named), lambda: _TRAIN(*given, **named))


def _digest(*values):
    return hashlib.sha256(pickle.dumps(values)).digest()


def remember(monkeypatch):
    monkeypatch.setattr(ShapeDynamics, "state_map", _state_map)
    monkeypatch.setattr(Mlp, "train", _train)
