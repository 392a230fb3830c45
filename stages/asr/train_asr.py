"""The `train-asr` stage."""

import json
from pathlib import Path
from typing import Annotated, Literal

from cascade.errors import CascadeError
from cascade.interface import BesideInput, Device, Language, Model, Positive, TrainingStage
from cascade.records import Audio, Text
from cascade.rows import by_document, by_row, pair
from cascade.typedfile import Records

from ..training.budget import Budget, Minutes, Seed

Augmentation = Literal["speed", "noise", "specaugment"]


class TrainAsr(TrainingStage[Audio]):
    """Fine-tune Whisper on your audio, for `whisper`: to transcribe it better, or to translate it directly.

    Each row needs its text, and may last 30 seconds at most. For a direct translator, run `whisper` with
    `task: translate`.
    """

    reference: Annotated[Records[Text] | None, BesideInput("text"), "Transcripts; by default the manifest's."] = None
    translation: Annotated[
        Records[Text] | None,
        BesideInput("translation"),
        "Translations, human or a cascade's; by default the manifest's.",
    ] = None
    task: Annotated[
        Literal["auto", "transcribe", "translate", "both"], "What to learn; auto transcribes if there are transcripts."
    ] = "auto"
    to: Annotated[Language | None, "The language of the translations, where they do not say."] = None
    model: Annotated[Model, "The Whisper checkpoint to start from."] = Model("openai/whisper-small")
    augment: Annotated[tuple[Augmentation, ...], "How the audio is varied."] = ("speed", "noise", "specaugment")
    epochs: Annotated[Positive, "Passes over the data, at most."] = 10
    minutes: Minutes = 25
    seed: Seed = 0
    device: Device = "auto"

    extras = ("train",)

    def column(self, option: str) -> str | None:
        return "translation" if option == "translation" else None

    def train(self, corpus: Records[Audio], folder: Path) -> None:
        budget = Budget.start(self.context, self.minutes, self.seed, self.device)
        targets = self._targets()
        from .train_asr_whisper import Utterance, fine_tune

        utterances = []
        for task, texts in targets.items():
            rows = (by_document if any(text.row is None for text in texts) else by_row)(texts)
            pairs = pair(corpus, rows, by_order=texts.header.numbered, names=("the audio", f"the text to {task} it as"))
            utterances += [Utterance(audio, text.text, task) for audio, text in pairs]
        into = self._target_language(corpus, targets["translate"]) if "translate" in targets else None
        fine_tune(self.model, utterances, self.augment, self.epochs, folder, budget)
        if into:
            path = folder / "generation_config.json"
            settings = json.loads(path.read_bytes()) if path.exists() else {}
            path.write_text(json.dumps(settings | {"translates_into": into}, indent=2), encoding="utf-8")

    def _targets(self) -> dict[str, Records[Text]]:
        task = (
            self.task
            if self.task != "auto"
            else "translate"
            if self.translation and not self.reference
            else "transcribe"
        )
        targets = {}
        for name, option, column, texts in (
            ("transcribe", "reference", "text", self.reference),
            ("translate", "translation", "translation", self.translation),
        ):
            if task in (name, "both"):
                if texts is None:
                    raise CascadeError(
                        f"to learn to {name}, give a manifest with a {column} column, or set {option}=FILE"
                    )
                targets[name] = texts
        return targets

    def _target_language(self, corpus: Records[Audio], translations: Records[Text]) -> str:
        language = self.to or translations.header.language
        if not language or language == corpus.header.language:
            raise CascadeError("set option 'to' to the language of the translations")
        return language
