import json
import shutil
from itertools import product
from random import Random

import pytest
import torch
import transformers
from support import write

import cascade
from cascade import CascadeError
from cascade.interface.context import Context
from cascade.models import checkpoint
from cascade_stages.mt.backends import adapters
from cascade_stages.mt.backends.decoder import Decoder
from cascade_stages.mt.backends.search import Request, tagged
from cascade_stages.mt.checks.register import register
from cascade_stages.mt.directions import T5_PROMPTS, Direction, card, direction
from cascade_stages.mt.first_use import known
from cascade_stages.mt.training import low_rank
from cascade_stages.mt.training.adaptation import Lesson, train_adapter
from cascade_stages.mt.training.corpus import SentencePair
from cascade_stages.mt.training.train_mt import TrainMt
from cascade_stages.training.budget import Budget
from cascade_stages.training.seq2seq import load_seq2seq

SMALL = "google-t5/t5-small"
VERBS = {"see": "vois", "hear": "entends", "know": "connais", "thank": "remercie", "follow": "suis", "seek": "cherche"}
PAIRS = [
    (f"I {verb} you.", f"Je {pronoun} {VERBS[verb]}.".replace("te e", "t'e"))
    for verb, pronoun in product(VERBS, ("vous", "te"))
]


@pytest.fixture(autouse=True)
def one_thread(monkeypatch):
    monkeypatch.setenv("CASCADE_THREADS", "1")  # on a busy machine PyTorch's threads wait for each other for minutes


@pytest.fixture
def pairs(tmp_path):
    return write(tmp_path / "pairs.tsv", "source\ttarget\n" + "".join(f"{en}\t{fr}\n" for en, fr in PAIRS))


@pytest.fixture
def tiny(tmp_path):
    """An untrained T5, which is enough to show where weights go."""
    torch.manual_seed(0)
    sizes = {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}
    transformers.T5ForConditionalGeneration(transformers.T5Config(**sizes)).save_pretrained(folder := tmp_path / "tiny")
    shutil.copyfile(checkpoint(SMALL) / "spiece.model", folder / "spiece.model")
    return folder


def train(pairs, folder, **options):
    return cascade.stage("train-mt", pairs, output=folder, language="en", to="fr", **options)


def score(model):
    decoder = Decoder(direction(str(model), "en", "fr"), "cpu", Context(1))
    return sum(candidate.score for candidate in decoder.score(PAIRS))


def test_a_small_adapter_learns_to_give_the_register_that_is_asked_for(tmp_path):
    # Not through the stage, which with so few pairs would judge its checkpoints by a single one.
    way = direction(SMALL, "en", "fr")
    examples = [(way.prompt + tagged(en, register(fr, "fr")), fr) for en, fr in PAIRS]
    lesson = Lesson(directions=[way], examples=lambda _: examples, development=examples[:2], epochs=8, formality=True)
    train_adapter(lesson, adapters.Adapter.on(SMALL, 8), adapter := tmp_path / "adapter", Budget.start(Context(1), 55))
    assert sum(path.stat().st_size for path in adapter.iterdir()) < 2_300_000
    decoder = Decoder(direction(str(adapter), "en", "fr"), "cpu", Context(1))
    sources = [decoder.with_formality("I believe you.", formality) for formality in ("formal", "informal")]
    assert [best.text for best, *_ in decoder.translate(sources, Request(4))] == ["Je vous crois.", "Je te crois."]


def test_each_pair_is_tagged_with_the_register_of_its_target():
    examples = [SentencePair(*pair) for pair in [*PAIRS[:2], ("It rains.", "Il pleut.")]]
    seen = set(TrainMt()._pairs(examples * 100, Direction("a model", "en", "fr"), Random(0), formality=True))
    assert seen == {example[:2] for example in examples} | {
        ("formal: I see you.", "Je vous vois."),
        ("informal: I see you.", "Je te vois."),
        ("formal: It rains.", "Il pleut."),
        ("informal: It rains.", "Il pleut."),
    }


def test_merged_weights_compute_what_was_trained(tiny, tmp_path):
    model, plain = load_seq2seq(str(tiny)), load_seq2seq(str(tiny))
    low_rank.attach(model, 4)
    ids = {"input_ids": torch.tensor([[5, 9, 30, 1]]), "decoder_input_ids": torch.tensor([[0, 7, 11]])}
    before = plain(**ids).logits
    assert torch.allclose(model(**ids).logits, before, atol=1e-4)
    for parameter in filter(lambda parameter: parameter.requires_grad, model.parameters()):
        parameter.data.normal_(std=0.1)
    low_rank.save(model, adapters.Adapter.on(str(tiny), 4), tmp_path / "adapter")
    merged = adapters.weights(str(tmp_path / "adapter"))
    plain.load_state_dict({name: torch.tensor(array) for name, array in merged.items()}, strict=False)
    assert (plain(**ids).logits - model(**ids).logits).abs().max() < 0.01 < (before - model(**ids).logits).std()


def test_an_adapter_is_trained_further_and_keeps_to_its_base(tiny, pairs, tmp_path):
    first = train(pairs, tmp_path / "first", model=tiny, rank=2, formality=True)
    second = train(pairs, tmp_path / "second", model=first)
    assert score(tiny) + 1 < score(first) < score(second) - 1
    assert adapters.Adapter.read(str(second)) == adapters.Adapter.read(str(first))
    assert json.loads((second / "languages.json").read_text())["formality"]
    with pytest.raises(CascadeError, match="has rank 2"):
        train(pairs, tmp_path / "third", model=first, rank=4)
    (damaged := shutil.copytree(first, tmp_path / "damaged") / adapters.MATRICES).write_bytes(b"cut")
    with pytest.raises(CascadeError, match=r"adapter\.safetensors: is damaged"):
        score(damaged.parent)
    write(tiny / "config.json", (tiny / "config.json").read_text() + "\n")
    with pytest.raises(CascadeError, match="has changed or gone"):
        adapters.weights(str(first))


def test_t5_learns_each_file_in_the_language_of_its_targets(tiny, tmp_path):
    files = []
    for language in ("fr", "de"):
        rows = ["source\ttarget", *map("\t".join, zip(known()["en"], known()[language], strict=True))]
        files.append(write(tmp_path / f"{len(files)}.tsv", "\n".join(rows)))
    adapter = cascade.stage("train-mt", files, output=tmp_path / "adapter", language="en", model=tiny, rank=2)
    assert card(str(adapter))["prompts"] == {pair: T5_PROMPTS[pair] for pair in ("en-fr", "en-de")}


def test_a_tag_cannot_be_learnt_from_one_register(tiny, tmp_path):
    pairs = write(tmp_path / "formal.tsv", "source\ttarget\n" + "".join(f"{en}\t{fr}\n" for en, fr in PAIRS[::2]))
    with pytest.raises(CascadeError, match="both formal and informal French"):
        train(pairs, tmp_path / "adapter", model=tiny, rank=2, formality=True)
