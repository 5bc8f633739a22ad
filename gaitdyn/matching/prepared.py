"""The work on a probe that does not depend on the gallery."""

from functools import cache

from gaitdyn.crossview import sightings_of
from gaitdyn.shape.pixels import facings_of


class Prepared:
    """Does it once, for as many galleries as one probe is compared with."""

    def __init__(self) -> None:
        self.facings, self.embeddings = cache(facings_of), cache(sightings_of)
