"""Finds the model that scored a group's totals, which alone can correct and explain them."""

from pathlib import Path
from threading import Lock

from weanstream.errors import StateError
from weanstream.fingerprint import Fingerprint
from weanstream.methods.model import Model
from weanstream.settings import Scoring


class Scorers:
    def __init__(self, folder: Path | None, lexicon: Path | None) -> None:
        self._folder, self._lexicon = folder, lexicon
        self._models: dict[Scoring, Model] = {}
        self._loading = Lock()

    def __call__(self, fingerprint: Fingerprint) -> Model:
        intensity = not fingerprint.model.endswith("-flat")
        settings = Scoring(fingerprint.method, self._folder, self._lexicon, intensity)
        with self._loading:
            if settings not in self._models:
                self._models[settings] = Model.load(settings)
        model = self._models[settings]
        if not fingerprint.follows(model.name, model.bundled):
            raise StateError(
                f"this group's state was built with model {fingerprint.model}, and serve has "
                f"{model.name}; give it the workers' --model and --lexicon"
            )
        return model
