"""Synthetic walkers to learn from, where there is no data at all."""

import numpy as np

from gaitdyn.silhouettes import Silhouettes, normalize_masks
from gaitdyn.synthetic import Camera, Person, render_walk

# Far from the seeds that demos and tests count through, so that those people stay unseen.
_FIRST_SEED = 1_000_000


def filmed(person: int, view_deg: int, bag: bool = False, coat: bool = False) -> Silhouettes:
    """A stride and a half, from a camera that is near or far, low or high."""
    rng = np.random.default_rng([person, view_deg])
    camera = Camera(view_deg, (140, 220), rng.uniform(6, 10), rng.uniform(1.2, 2))
    walker = Person.random(_FIRST_SEED + person)
    masks = render_walk(walker, camera, frames=36, start_s=0.8, bag=bag, coat=coat)
    return Silhouettes.joined(normalize_masks(masks))
