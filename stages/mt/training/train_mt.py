"""The `train-mt` stage."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from operator import attrgetter
from pathlib import Path
from random import Random
from typing import Annotated, Literal, NamedTuple

from cascade import CascadeError, Model, Parallel, Records, Text, TrainingStage
from cascade.interface import Device, Language, Positive, Share
from cascade.models import revision, settings
from cascade.models.routes import T5
from cascade.records import rows
from cascade.records.typedfile import Header
from cascade.text.languages import language_name, written_language
from cascade.text.marks import bare

from ...text.correction.corpus import paired_rows
from ...training.budget import Budget, Minutes, Seed
from ...training.noise import ErrorSampler, stumble
from ...training.split import hold_out, letters
from ..backends.adapters import Adapter
from ..backends.search import tagged
from ..checks.register import register
from ..directions import T5_PROMPTS, Direction, card, direction
from ..routes import route
from . import selection
from .corpus import SentencePair, clean

log = logging.getLogger(__name__)

_TAGGED = 0.9  # of the pairs; the rest teach the model to do without


class _Course(NamedTuple):
    """What there is to learn in one direction."""

    way: Direction
    training: list[SentencePair]
    held: list[SentencePair]


class TrainMt(TrainingStage[Parallel | Text]):
    """Adapt T5 or Marian to a domain, or to a recogniser's output, for `translate`.

    It reads pairs, or source text with `target`. Speakers' names, sound labels and ill-matched pairs are cleaned out
    first. With `rank` it trains a small adapter. Otherwise it trains the model, and gives T5 the letters that it lacks.
    """

    extras = ("train",)

    target: Annotated[Records[Text] | None, "The translations, where the input is only the source text."] = None
    to: Annotated[Language | None, "The target language, if it is not stated and cannot be told from the text."] = None
    model: Annotated[Model | None, "The checkpoint or adapter to start from; by default t5-base or OPUS-MT."] = None
    rank: Annotated[Positive | None, "Train a low-rank adapter of this rank, such as 8, not the whole model."] = None
    formality: Annotated[bool, "Tag each pair with its target's register, so that `translate` can ask for one."] = False
    exclude: Annotated[Records[Text] | None, "Sources that must not be learnt, such as a test set's."] = None
    source: Annotated[
        Literal["manual", "asr", "both"] | None,
        "Which transcripts to learn from; by default both, where there are `transcripts` or `errors`.",
    ] = None
    transcripts: Annotated[Records[Text] | None, "A recogniser's output for the same rows."] = None
    errors: Annotated[Records[Text] | None, "A recogniser's output for other speech, whose errors are imitated."] = None
    errors_reference: Annotated[Records[Text] | None, "What was said there, unless `errors` comes with it."] = None
    asr_share: Annotated[Share, "With both kinds of transcript, the share of sources that are a recogniser's."] = 0.5
    disfluencies: Annotated[Share, "The share of sources that get a filler or a stumble."] = 0
    bare: Annotated[bool, "Take case and punctuation off the source, so that translating restores them."] = False
    general: Annotated[Records[Parallel] | None, "A large corpus, whose pairs most like ours are added."] = None
    select: Annotated[Positive | None, "How many pairs to take from it; by default as many as the input has."] = None
    epochs: Annotated[Positive, "The most passes over the corpus."] = 3
    minutes: Minutes = 55
    seed: Seed = 0
    device: Device = "auto"

    def describe(self, given: Header, output: Header) -> Header:
        if (given.kind == "text") != (self.target is not None):
            raise CascadeError("give either a table with the columns source and target, or text and option 'target'")
        if self.source in ("asr", "both") and self.transcripts is None and self.errors is None:
            raise CascadeError(f"source '{self.source}' needs the option 'transcripts' or 'errors'")
        if self.model and not self.model.pending and "model_type" not in settings(self.model, "config.json"):
            raise CascadeError(f"model '{self.model}' is not a Hugging Face checkpoint; a converted one cannot train")
        return output

    def column(self, option: str) -> str | None:
        return "translation" if option == "target" else None

    def fingerprint(self, languages: Sequence[str | None]) -> object:
        return None if self.model else revision(T5)

    def train(self, corpus: Records[Parallel | Text], folder: Path) -> None:
        budget = Budget.start(self.context, self.minutes, self.seed, self.device)
        given = self._by_direction(corpus)
        model = next(iter(given)).model
        adapter, formality = self._adapter(model), self.formality or bool(card(model).get("formality"))
        courses = [self._course(way, examples, alone=len(given) == 1) for way, examples in given.items()]

        def pairs(part: Callable[[_Course], list[SentencePair]], random: Random) -> list[tuple[str, str]]:
            return [pair for each in courses for pair in self._pairs(part(each), each.way, random, formality)]

        from .adaptation import Lesson, train_adapter, train_whole_model

        lesson = Lesson(
            directions=list(given),
            examples=lambda random: pairs(lambda course: course.training, random),
            development=pairs(lambda course: course.held, Random(self.seed)),
            epochs=self.epochs,
            formality=formality,
        )
        if adapter:
            train_adapter(lesson, adapter, folder, budget)
        else:
            texts = [each.source + each.target for course in courses for each in course.training + course.held]
            train_whole_model(lesson, texts, folder, budget)

    def _by_direction(self, corpus: Records[Parallel | Text]) -> dict[Direction, list[SentencePair]]:
        """The pairs, by the language of their file's targets. Only T5 can learn several at once."""
        if self.to or self.target is not None or self.transcripts is not None:
            files = [self._examples(corpus)]
        else:
            files = list(map(self._examples, corpus.parts))
        first = self._direction(corpus, files[0])
        found = {first: files[0]}
        for examples in files[1:]:
            language = _target_language(examples) if first.prompt else None
            way = self._direction(corpus, examples) if language else first
            found.setdefault(way, []).extend(examples)
        if len({way.model for way in found}) > 1:
            raise CascadeError("no one default model translates into all the corpus's languages: set 'model'")
        return found

    def _course(self, way: Direction, given: list[SentencePair], alone: bool) -> _Course:
        examples = list(self._usable(given, way))
        log.info("Training %s-%s on %d of %d pairs", way.source, way.target, len(examples), len(given))
        if self.formality and len({register(each.target, way.target) for each in examples} - {None}) < 2:
            raise CascadeError(f"option 'formality' needs both formal and informal {language_name(way.target)} targets")
        # With a tag, one source comes with two targets.
        training, held = hold_out(examples, attrgetter("source" if self.formality else "target"), 0.1, 300, self.seed)
        if sample := selection.sample(self._general(way, alone), len(training), Random(self.seed)):
            targets = {example.target for example in held}
            unseen = (example for example in self._general(way, alone) if example.target not in targets)
            training += selection.select(unseen, sample, training, self.select or len(training))
        return _Course(way, training, held)

    def _adapter(self, model: str) -> Adapter | None:
        """The adapter to train, if it is not to be the whole model."""
        if not (earlier := Adapter.read(model)):
            return Adapter.on(model, self.rank) if self.rank else None
        if self.rank not in (None, earlier.rank):
            raise CascadeError(f"adapter '{model}' has rank {earlier.rank}, which further training cannot change")
        return earlier

    def _examples(self, corpus: Records[Parallel | Text]) -> list[SentencePair]:
        pairs = [pair for pair in corpus if isinstance(pair, Parallel)]
        if self.target is not None:
            said = rows.by_row(text for text in corpus if isinstance(text, Text))
            by_order = corpus.header.numbered or self.target.header.numbered
            matched = rows.pair(said, rows.by_row(self.target), by_order=by_order, names=("the source", "the target"))
            pairs = [source.to(Parallel, source=source.text, target=target.text) for source, target in matched]
        if self.transcripts is None:
            return [SentencePair(pair.source, pair.target) for pair in pairs]
        by_order = corpus.header.numbered or self.transcripts.header.numbered
        heard = rows.pair(pairs, rows.by_row(self.transcripts), by_order=by_order, names=("the input", "transcripts"))
        return [SentencePair(pair.source, pair.target, transcript.text) for pair, transcript in heard]

    def _general(self, way: Direction, alone: bool) -> Iterator[SentencePair]:
        """The general pairs. Unless this direction is trained `alone`, only the files in its target language."""
        for pairs in self.general.parts if self.general is not None else ():
            if alone or _target_language(pairs) == way.target:
                yield from self._usable((SentencePair(pair.source, pair.target) for pair in pairs), way)

    def _usable(self, examples: Iterable[SentencePair], way: Direction) -> Iterator[SentencePair]:
        excluded = {letters(text.text) for text in self.exclude or ()}
        # Cleaning may change a source, and a test set may hold it either way.
        new = (example for example in examples if letters(example.source) not in excluded)
        return (example for example in clean(new, way.source, way.target) if letters(example.source) not in excluded)

    def _direction(self, corpus: Records[Parallel | Text], examples: list[SentencePair]) -> Direction:
        known, head = card(self.model) if self.model else {}, examples[:200]
        source = corpus.header.language or known.get("source") or written_language(" ".join(e.source for e in head))
        stated = self.to or (self.target.header.language if self.target is not None else None)
        target = stated or known.get("target") or _target_language(examples)
        source = source or "en"
        if not target or target == source:
            raise CascadeError("cannot tell the corpus's two languages: give --from and the option 'to'")
        if not self.model and f"{source}-{target}" in T5_PROMPTS:
            return direction(T5, source, target)
        if not self.model:
            first, *others = route(source, target)
            if others:
                raise CascadeError(f"no one default model translates {source} into {target}: set 'model'")
            return first
        if "prompts" in known and f"{source}-{target}" not in known["prompts"]:  # T5 can learn a new pair
            prompt = f"translate {language_name(source)} to {language_name(target)}: "
            return Direction(self.model, source, target, prompt)
        return direction(self.model, source, target)

    def _pairs(
        self, examples: list[SentencePair], way: Direction, random: Random, formality: bool = False
    ) -> list[tuple[str, str]]:
        """One epoch. With both kinds of transcript, each example gets one of them by chance."""
        share = {"manual": 0, "asr": 1}.get(self.source or "", self.asr_share)
        pairs = []
        for source, target, recognised in examples:
            if random.random() < share:
                if recognised is not None:
                    source = recognised
                elif self.errors is not None:
                    source = self._sampler.corrupt_written(source, random)
            if self.disfluencies and source.strip() and random.random() < self.disfluencies:
                source = stumble(source, way.source, random)
            if not (source := bare(source) if self.bare else source):
                continue
            if formality and random.random() < _TAGGED:
                # A target that addresses nobody takes either tag, so that the tag comes to mean nothing else.
                source = tagged(source, register(target, way.target) or random.choice(("formal", "informal")))
            pairs.append((way.prompt + source, target))
        return pairs

    @cached_property
    def _sampler(self) -> ErrorSampler:
        assert self.errors is not None
        if self.errors_reference is None and any(heard.reference is None for heard in self.errors):
            raise CascadeError("option 'errors' needs 'errors_reference', since it does not come with references")
        matched = paired_rows(self.errors, self.errors_reference)
        return ErrorSampler.learn((bare(heard[0]).split(), bare(said).split()) for heard, said in matched if heard)


def _target_language(pairs: Iterable[SentencePair | Parallel]) -> str | None:
    return written_language(" ".join(pair.target for pair in islice(pairs, 200)))
