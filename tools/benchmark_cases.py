"""The commands that benchmark.py times. A case that uses a trained model needs that training case to have run."""

from dataclasses import dataclass, field

_PARAKEET = "nvidia/parakeet-tdt-0.6b-v3"


@dataclass(frozen=True)
class Case:
    command: str
    peers: dict[str, str] = field(default_factory=dict)  # their arguments for the same job
    variants: dict[str, str] = field(default_factory=dict)  # further options, with which Cascade runs too
    before: str = ""  # untimed commands on the same step cache
    after: str = ""
    manifest: str = ""  # with the references for transcript.tsv and translation.tsv
    language: str = "en"
    bleu: bool = False


def _translation(name: str, output: str, bleu: bool = False) -> Case:
    """With no option set, and with the baseline's own recogniser."""
    manifest = f"{{work}}/inputs/{name}.tsv"
    return Case(
        f"translate {manifest} --to fr -o {{out}}/{output}",
        {"baseline": f"{manifest} --asr {{models}}/whisper-small --mt {{models}}/t5-base -o {{out}}"},
        {"whisper": "--asr openai/whisper-small"},
        after=f"transcribe {manifest} -o {{out}}/transcript.tsv",
        manifest=manifest,
        bleu=bleu,
    )


def _recognition(manifest: str, language: str = "en", size: str = "base", beam: int = 5) -> Case:
    peers = {"baseline": f"{manifest} --asr {{models}}/whisper-{size} --language {language} --beam {beam} -o {{out}}"}
    if beam == 1:
        peers = {"openvino": f"{manifest} {{openvino}} {{out}}/transcript.tsv"}
    options = f"--from {language} --asr openai/whisper-{size} --set asr.beam={beam}"
    return Case(
        f"transcribe {manifest} {options} -o {{out}}/transcript.tsv", peers, manifest=manifest, language=language
    )


_LONG, _SEGMENTS = (f"{{data}}/speech/librispeech-{name}/manifest.tsv" for name in ("long", "segments"))
_FRENCH = "{work}/inputs/french.tsv"
_MINUTE = "{work}/inputs/1-minute.mp3"
_SUBTITLE = "--from en --to fr -o {out}/talk.srt"
_LANGUAGES = {"commonvoice": ("en", "fr", "de", "es", "pl"), "fleurs": ("en", "fr", "de", "es", "pt")}

CASES = {
    "headline/recordings": _translation("recordings", "subtitles/ --format srt"),
    "headline/test-set": _translation("test-set", "translation.tsv"),
    "headline/libritrans": _translation("libritrans", "translation.tsv", bleu=True),
    "headline/natural": _translation("natural", "subtitles/ --format srt"),
    "headline/french": Case(
        f"transcribe {_FRENCH} -o {{out}}/transcript.tsv",
        {"baseline": f"{_FRENCH} --asr {{models}}/whisper-small --language fr -o {{out}}"},
        manifest=_FRENCH,
        language="fr",
    ),
    "headline/parakeet": Case(
        f"transcribe {{work}}/inputs/recording.tsv --from en --asr {_PARAKEET} -o {{out}}/transcript.tsv",
        {"onnx-int8": "transcribe {parakeet} {work}/inputs/recording.tsv {out}"},
        manifest="{work}/inputs/recording.tsv",
    ),
    "recognition/long": _recognition(_LONG),
    "recognition/segments": _recognition(_SEGMENTS),
    "recognition/greedy": _recognition(_LONG, beam=1),
    **{
        f"quality/{corpus}-{language}": _recognition(f"{{work}}/inputs/{corpus}-{language}.tsv", language)
        for corpus, languages in _LANGUAGES.items()
        for language in languages
    },
    "quality/noise": _recognition("{work}/inputs/noise.tsv"),
    "quality/8-khz": _recognition("{work}/inputs/8-khz.tsv"),
    "memory/10-minutes": Case(f"translate {{work}}/inputs/10-minutes.mp3 {_SUBTITLE}"),
    "memory/180-minutes": Case(f"translate {{work}}/inputs/180-minutes.mp3 {_SUBTITLE}"),
    "memory/with-pauses": Case(f"translate {{work}}/inputs/180-minutes-with-pauses.mp3 {_SUBTITLE}"),
    "command/help": Case("--help"),
    "command/stages": Case("stages"),
    "command/recipes": Case("recipes"),
    "command/cache": Case("cache"),
    "command/translate": Case(f"translate {_MINUTE} {_SUBTITLE}"),
    "command/translate-again": Case(f"translate {_MINUTE} {_SUBTITLE}", before=f"translate {_MINUTE} {_SUBTITLE}"),
    "command/clip": Case("translate {work}/inputs/5-seconds.mp3 --to fr"),
    "command/transcribe": Case(f"transcribe {_MINUTE} -o {{out}}/talk.txt"),
    "command/run": Case(f"run transcribe --input audio={_MINUTE} -o {{out}}/run"),
    "command/speakers": Case(f"transcribe {_MINUTE} --speakers -o {{out}}/talk.docx"),
    "command/review": Case(f"translate {_MINUTE} --to fr -o {{out}}/review.xlsx"),
    "command/align": Case(
        f"align {_MINUTE} {{out}}/script.txt -o {{out}}/talk.srt",
        before=f"transcribe {_MINUTE} --asr openai/whisper-tiny -o {{out}}/script.txt",
    ),
    "command/repeat": Case("run {out}/run", before=f"run transcribe --input audio={_MINUTE} -o {{out}}/run"),
    "command/languages": Case("languages"),
    "command/ablate": Case("ablate {work}/inputs/ablation.yaml -o {out}/run"),
    "command/stream": Case(f"stream {_MINUTE} --from en --to fr --simulate"),
}

# For each stage: its options, the name of its inputs, and their small and large sizes.
_AUDIO, _TEXT, _LISTS = "{work}/inputs/%s.mp3", "{work}/inputs/%s-lines.jsonl", "{work}/inputs/%s-lists.jsonl"
_STAGES = {
    "segment": ("", _AUDIO, "1-minute", "180-minutes"),
    "language": ("", _AUDIO, "1-minute", "10-minutes"),
    "parakeet": ("--from en", _AUDIO, "1-minute", "10-minutes"),
    "disfluencies": ("", _TEXT, 100, 100_000),
    "speakers": ("", _AUDIO, "1-minute", "10-minutes"),
    "whisper": ("--from en", _AUDIO, "1-minute", "10-minutes"),
    "ctc": ("", _AUDIO, "1-minute", "10-minutes"),
    "best": ("", _TEXT, 100, 100_000),
    "strip": ("", _TEXT, 100, 100_000),
    "split": ("", _TEXT, 100, 100_000),
    "command": ("--set run=cat", _TEXT, 100, 100_000),
    "numbers": ("", _TEXT, 100, 100_000),
    "sentences": ("", _TEXT, 100, 100_000),
    "subtitles": ("", _TEXT, 100, 10_000),
    "translate": ("--set to=fr", _TEXT, 10, 1000),
    "speak": ("", _TEXT, 10, 100),
    "combine": ("INPUT INPUT", _TEXT, 100, 10_000),
    "score": ("--set metric=bleu --set reference=INPUT", _TEXT, 100, 10_000),
    "oracle": ("--set reference=INPUT", _TEXT, 100, 10_000),
    "consensus": ("", _LISTS, 100, 3000),
    "train-lm": ("", _TEXT, 1000, 100_000),
    "rescore": ("--set lm={work}/train-lm-large", _LISTS, 100, 3000),
    "tune": ("--set lm={work}/train-lm-large", _LISTS, 100, 3000),
    "train-punctuation": ("--set method=ngram", _TEXT, 1000, 10_000),
    "punctuate": ("--set model={work}/train-punctuation-large", _TEXT, 100, 10_000),
    "train-correction": ("--set method=symspell", _LISTS, 100, 3000),
    "correct": ("--set model={work}/train-correction-large", _LISTS, 100, 3000),
}
for stage, (options, inputs, *sizes) in _STAGES.items():
    for label, size in zip(("small", "large"), sizes, strict=True):
        output = f"{{work}}/{stage}-{label}" if stage.startswith(("train", "tune")) else "{out}/output.jsonl"
        CASES[f"{label}/{stage}"] = Case(f"stage {stage} INPUT {options} -o {output}".replace("INPUT", inputs % size))
for label, size in (("small", 100), ("large", 100_000)):
    CASES[f"{label}/convert"] = Case(f"convert {_TEXT % size} {{out}}/output.tsv")
    CASES[f"{label}/score-wer"] = Case(f"score wer --ref {_TEXT % size} --hyp {_TEXT % size}")
