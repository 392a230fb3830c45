"""Real ESPnet, on a tiny model from its own trainer. It needs an environment of its own: see .ci/espnet."""

import os
import pickle
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest
import yaml
from speech import espeak, save, silence

import cascade
from cascade import CascadeError

pytest.importorskip("espnet2")

SENTENCES = ["good morning", "open the door", "thank you"]
LAYERS = {
    "num_blocks": 1,
    "attention_heads": 2,
    "linear_units": 64,
    "dropout_rate": 0.0,
    "positional_dropout_rate": 0.0,
}
CONFIG = {
    "frontend_conf": {"fs": "16k", "n_mels": 20, "hop_length": 320},
    "encoder": "transformer",
    "encoder_conf": {**LAYERS, "output_size": 32},
    "decoder": "transformer",
    "decoder_conf": LAYERS,
    "model_conf": {"ctc_weight": 0.5, "report_cer": False, "report_wer": False},
    "optim": "adam",
    "optim_conf": {"lr": 0.005},
    "max_epoch": 1,
    "num_iters_per_epoch": 150,
    "best_model_criterion": [["valid", "acc", "max"]],
    "keep_nbest_models": 1,
    "num_att_plot": 0,
    "num_workers": 0,
    "batch_type": "unsorted",
    "use_tensorboard": False,
    "use_matplotlib": False,
}


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    """A recipe folder, whose configuration names its sentencepiece model and statistics by relative paths."""
    import sentencepiece

    folder = tmp_path_factory.mktemp("recipe")
    for n, sentence in enumerate(SENTENCES):
        save(folder / f"u{n}.wav", espeak(sentence, "en"))
    (folder / "wav.scp").write_text("".join(f"u{n} u{n}.wav\n" for n in range(len(SENTENCES))))
    (folder / "text").write_text("".join(f"u{n} {sentence}\n" for n, sentence in enumerate(SENTENCES)))
    (folder / "manifest.tsv").write_text("id\taudio\n" + (folder / "wav.scp").read_text().replace(" ", "\t"))
    (folder / "train.yaml").write_text(yaml.safe_dump(CONFIG))
    with chdir(folder):
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter(SENTENCES), model_prefix="bpe", vocab_size=24, model_type="bpe", minloglevel=2
        )
        pieces = [line.split("\t")[0] for line in (folder / "bpe.vocab").read_text("utf-8").splitlines()][3:]
        (folder / "tokens.txt").write_text("\n".join(["<blank>", "<unk>", *pieces, "<sos/eos>"]), "utf-8")
        common = ["--config=train.yaml", "--token_type=bpe", "--bpemodel=bpe.model", "--token_list=tokens.txt"]
        for part in ("train", "valid"):
            common += [f"--{part}_data_path_and_name_and_type={d}" for d in ("wav.scp,speech,sound", "text,text,text")]
        shapes = [f"--{part}_shape_file=stats/{part}/speech_shape" for part in ("train", "valid")]
        normalise = ["--normalize=global_mvn", "--normalize_conf=stats_file=stats/train/feats_stats.npz"]
        runs = [["--collect_stats=true", "--output_dir=stats"], [*shapes, *normalise, "--output_dir=exp/tiny"]]
        script = f"from espnet2.tasks.asr import ASRTask\nfor run in {runs}: ASRTask.main(cmd={common} + run)"
        # -O turns off typeguard, whose recent releases reject the trainer's own annotations.
        subprocess.run([sys.executable, "-O", "-c", script], check=True)
    return folder


def test_a_training_folder_gives_ranked_hypotheses_with_their_scores_apart(recipe):
    rows = list(cascade.stage("espnet", recipe / "manifest.tsv", model=recipe / "exp/tiny", nbest=3, ctc_weight=0.4))
    assert [row.text for row in rows] == SENTENCES
    for row in rows:
        totals = [hypothesis.scores["asr"] for hypothesis in row.hypotheses]
        assert len(totals) == 3 and totals == sorted(totals, reverse=True)
        for scores in (hypothesis.scores for hypothesis in row.hypotheses):
            assert scores["asr"] == pytest.approx(0.6 * scores["decoder"] + 0.4 * scores["ctc"], abs=0.01)


def test_a_packed_model_works_away_from_its_recipe(recipe, tmp_path):
    from espnet2.main_funcs.pack_funcs import pack

    with chdir(recipe):
        weights, config = "exp/tiny/1epoch.pth", "exp/tiny/config.yaml"
        others = ["bpe.model", "stats/train/feats_stats.npz"]
        pack({"asr_model_file": weights}, {"asr_train_config": config}, tmp_path / "model.zip", others)
    shutil.unpack_archive(tmp_path / "model.zip", tmp_path / "model")
    save(tmp_path / "quiet.wav", silence(3))
    manifest = tmp_path / "manifest.tsv"
    manifest.write_text(f"id\taudio\na\t{recipe / 'u1.wav'}\nb\tquiet.wav\n")
    assert [row.text for row in cascade.stage("espnet", manifest, model=tmp_path / "model")] == [SENTENCES[1], ""]


def test_a_checkpoint_that_holds_code_is_refused(recipe, tmp_path):
    class MakesFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "model").mkdir()
    shutil.copy(recipe / "exp/tiny/config.yaml", tmp_path / "model")
    (tmp_path / "model/1epoch.pth").write_bytes(pickle.dumps(MakesFolder(), protocol=2))
    with pytest.raises(CascadeError, match="not safe to load"):
        cascade.stage("espnet", recipe / "u0.wav", model=tmp_path / "model")
    assert not (tmp_path / "ran").exists()
