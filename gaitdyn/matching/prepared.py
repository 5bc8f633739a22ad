"""The work on a probe that does not depend on the gallery."""

from collections.abc import Iterable

from gaitdyn.crossview import Background, sightings_of
from gaitdyn.crossview.people import Embedding
from gaitdyn.shape.pixels import WalkPixels, facings_of
from gaitdyn.silhouettes import Silhouettes


class Prepared:
    """Does it once, for as many galleries as one probe is compared with."""

    def __init__(self) -> None:
        self._facings: dict[Silhouettes, list[WalkPixels]] = {}
        self._embeddings: dict[tuple[Background, Silhouettes], list[Embedding]] = {}

    def facings(self, view: Silhouettes) -> list[WalkPixels]:
        """See `facings_of`."""
        if view not in self._facings:
            self._facings[view] = facings_of(view)
        return self._facings[view]

    def embeddings(self, background: Background, views: Iterable[Silhouettes]) -> list[Embedding]:
        """See `sightings_of`."""
        found = []
        for view in views:
            if (background, view) not in self._embeddings:
                self._embeddings[background, view] = sightings_of(background, [view])
            found += self._embeddings[background, view]
        return found
