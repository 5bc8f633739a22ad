"""Synthetic walkers to learn from, where there is no data at all."""

import numpy as np

from gaitdyn.silhouettes import Silhouettes, normalize_masks
from gaitdyn.synthetic import Camera, Person, render_walk

# Far from the seeds that demos and tests count through, so that those people stay unseen.
_FIRST_SEED = 1_000_000


def filmed(
    person: int,
    view_deg: int,
    bag: bool = False,
    coat: bool = False,
    size: tuple[int, int] = (140, 220),
    frames: int = 36,
) -> Silhouettes:
    """Mid-path, from a camera that is near or far, low or high."""
    rng = np.random.default_rng([person, view_deg])
    camera = Camera(view_deg, size, rng.uniform(6, 10), rng.uniform(1.2, 2))
    walker, start_s = Person.random(_FIRST_SEED + person), (76 - frames) / 50
    masks = render_walk(walker, camera, frames=frames, start_s=start_s, bag=bag, coat=coat)
    return Silhouettes.joined(normalize_masks(masks))
