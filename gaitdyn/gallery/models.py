"""The models of one revision of a store, fitted when first needed and kept in its file."""

from collections.abc import Sequence

from gaitdyn.crossview import Background
from gaitdyn.errors import GalleryError
from gaitdyn.gallery.camera_index import MODEL_VERSION
from gaitdyn.gallery.index import Index
from gaitdyn.gallery.roster import GalleryChangedError
from gaitdyn.gallery.shared_index import SharedIndex
from gaitdyn.gallery.store import Contents, Store
from gaitdyn.gallery.viewpoints import Viewpoints
from gaitdyn.parallel import serial_blas
from gaitdyn.recognizer import Model, Recognizer
from gaitdyn.silhouettes import Silhouettes


class Models:
    """Each method returns a model of the store as it is now."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._background: Background | None = None
        self.forget()

    def forget(self) -> None:
        """Drop from memory everything that was learned from the gallery's people."""
        self._index: Index | None = None
        self._shared: SharedIndex | None = None
        self._viewpoints: tuple[int, Viewpoints] | None = None
        self._others: dict[str, tuple[Contents, Model]] = {}

    def background(self) -> Background | None:
        """The gallery's, if it has one."""
        self._background = self._store.background(self._background)
        return self._background

    def index(self, refit: bool = False) -> Index:
        """Each camera's own `fused` model."""
        index = self._index
        if refit or index is None or index.contents.revision != self._store.revision():
            self._check_not_empty()
            index = self._index = Index(self._store, refit)
        return index

    def shared(self, background: Background) -> SharedIndex:
        """Everyone in the background's space."""
        index = self._shared
        if not (
            index and index.background is background and index.revision == self._store.revision()
        ):
            self._check_not_empty()
            index = self._shared = SharedIndex(self._store, background)
        return index

    def viewpoints(self) -> Viewpoints:
        """The views in which people were enrolled."""
        revision = self._store.revision()
        held = self._viewpoints
        if held is None or held[0] != revision:
            views = Viewpoints(self._members, self._store.sketches_of, self._views)
            held = self._viewpoints = revision, views
        return held[1]

    def fitted(self, recognizer: Recognizer) -> tuple[Contents, Model]:
        """Any other method's model, and whom it was fitted on."""
        key = f"{MODEL_VERSION}:{recognizer!r}"
        held = self._others.get(key)
        if held is None or held[0].revision != self._store.revision():
            held = self._others[key] = self._load(recognizer, key) or self._refit(recognizer, key)
        return held

    def _members(self, camera: str) -> Sequence[str]:
        return self.index().members(camera)

    def _views(self, name: str, camera: str) -> list[Silhouettes]:
        walks = self._store.walks(name)
        if self._viewpoints is None or self._viewpoints[0] != self._store.revision():
            raise GalleryChangedError(f"{self._store.database.label} keeps changing. Try again.")
        return [walk.views[camera] for walk in walks if camera in walk.views]

    def _load(self, recognizer: Recognizer, key: str) -> tuple[Contents, Model] | None:
        contents, arrays = self._store.model(key)
        try:
            return None if arrays is None else (contents, recognizer.load(arrays))
        except (KeyError, TypeError, ValueError) as error:
            raise self._store.database.damaged("a fitted model is incomplete") from error

    def _refit(self, recognizer: Recognizer, key: str) -> tuple[Contents, Model]:
        contents, people = self._store.everyone()
        if not people:
            raise self._empty()
        with serial_blas:
            model = recognizer.fit(people)
        if self._store.database.is_file:
            self._store.keep_model(key, model.to_arrays(), contents.revision)
        return contents, model

    def _check_not_empty(self) -> None:
        if not self._store.cameras():
            raise self._empty()

    def _empty(self) -> GalleryError:
        return GalleryError(f"{self._store.database.label} is empty. Enrol someone first.")
