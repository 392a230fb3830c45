"""The default models: the table, the tags that they are given, their first use, and their stand-ins."""

import gzip
import json
import logging
import socket
import tarfile
import time
from itertools import islice

import pytest
import torch
from hub import own_hub
from huggingface_hub import HfApi, constants
from support import cli, data, text, write
from translators import TEXTS, marian

import cascade
from cascade import CascadeError, models
from cascade.interface.translator import Candidate
from cascade.models import routes as table
from cascade.models import verdicts
from cascade.text.languages import language_code
from cascade_stages.asr.whisper.coverage import LANGUAGES as WHISPERS
from cascade_stages.mt import first_use, routes
from cascade_stages.mt.backends.pieces import vocabulary
from cascade_stages.mt.directions import UnfitModelError, card, direction, source_language
from cascade_stages.speech import voices

EN_FR, FR_EN, EN_ES = (table.choices(*pair)[0].model for pair in (("en", "fr"), ("fr", "en"), ("en", "es")))


@pytest.fixture(scope="module")
def english_spanish(tmp_path_factory):
    torch.manual_seed(0)
    return marian(tmp_path_factory.mktemp("marian"), "en", "es")


@pytest.fixture
def hub(tmp_path, monkeypatch, empty_cache):
    card.cache_clear()
    routes._say.cache_clear()
    with own_hub(tmp_path, monkeypatch) as hub:
        hub.publish(table.T5, {"config.json": b"{}"})
        yield hub
    card.cache_clear()


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    with tarfile.open(data("models/opus-mt-without-weights.tar.xz")) as archive:
        archive.extractall(folder := tmp_path_factory.mktemp("published"), filter="data")
    return folder


def files(folder, **languages):
    content = {path.name: path.read_bytes() for path in folder.iterdir()}
    return content | {"tokenizer_config.json": json.dumps(languages).encode()}


def chosen(source, target, **options):
    return [leg.model for leg in routes.route(source, target, **options)]


def test_nearly_all_of_whispers_languages_have_a_way_into_english():
    assert {language for language in WHISPERS - {"en"} if not table.legs(language, "en")} == {"bo", "haw"}


def test_the_table_holds_codes_and_no_broken_model():
    assert all(language_code(language) == language for language in table.served())
    assert table.BROKEN.isdisjoint(choice.model for choice in table._table().values())
    with pytest.raises(UnfitModelError, match="writes nonsense"):
        direction("Helsinki-NLP/opus-mt-tc-big-en-ko", "en", "ko")


def test_the_small_opus_models_in_the_table_are_published():
    pairs = data("models/opus-mt-pairs.txt").read_text().split()
    names = {choice.model.partition("opus-mt-")[2] for choice in table._table().values()}
    assert {name for name in names if name and not name.startswith("tc-")} <= set(pairs)


def test_languages_shows_the_way_without_asking_the_hub(hub):
    (pivot,), (direct,) = cascade.languages("German", "ZH"), cascade.languages("ja", "th")
    assert [(leg.source, leg.target) for leg in pivot.translators] == [("de", "en"), ("en", "zh")]
    assert [leg.model for leg in direct.translators] == [table.M2M] and "whisper" in direct.recogniser
    assert {route.target for route in cascade.languages(to="ko")} == {"ko"} and not hub.requests
    with pytest.raises(CascadeError, match="no default model translates into Hawaiian"):
        cascade.languages(to="haw")
    assert any("(en)" in line and "(fr)" in line and EN_FR in line for line in cli("languages").stdout.splitlines())


@pytest.mark.parametrize(
    ("stated", "tags", "target", "wanted"),
    [
        ("zho", "cmn cmn_Bopo cmn_Hans cmn_Hant yue_Hant", "zh", "cmn_Hans"),
        ("zho", "cmn cmn_Bopo cmn_Hans cmn_Hant yue_Hant", "zh-TW", "cmn_Hant"),
        ("ZH", "cmn zh zh_cn zh_tw", "zh", "zh_cn"),
        ("ZH", "cmn zh zh_cn zh_tw", "zh-Hant", "zh_tw"),
        ("pt", "pob por", "pt", "por"),
        ("pt", "pob por", "pt-BR", "pob"),
        ("ROMANCE", "pt pt_BR pt_PT fr fr_CA", "pt-PT", "pt_PT"),
        ("sla", "hrv srp_Cyrl srp_Latn", "sr", "srp_Cyrl"),
        ("sla", "hrv srp_Cyrl srp_Latn", "sr-Latn", "srp_Latn"),
        ("gmq", "nno nob nor", "no", "nob"),
        ("bnt", "swa swh", "sw", "swa"),
    ],
)
def test_a_model_is_told_the_script_and_region(tmp_path, stated, tags, target, wanted):
    write(tmp_path / "config.json", '{"model_type": "marian"}')
    write(tmp_path / "source.spm", "")
    write(tmp_path / "tokenizer_config.json", json.dumps({"source_lang": "de", "target_lang": stated}))
    write(tmp_path / "vocab.json", json.dumps({f">>{tag}<<": id for id, tag in enumerate(tags.split())}))
    assert direction(str(tmp_path), "de", target).source_tag == f">>{wanted}<<"
    with pytest.raises(UnfitModelError, match="does not translate German into Finnish"):
        direction(str(tmp_path), "de", "fi")


def test_published_vocabularies_fit_their_own_pieces_and_no_others(published, tmp_path):
    chinese, portuguese = (str(published / name) for name in ("opus-mt-zh-en", "opus-mt-tc-big-en-pt"))
    assert len(vocabulary(chinese)) == 65_001 and len(vocabulary(portuguese)) == 54_776
    assert source_language(chinese) == "zh" and direction(portuguese, "en", "pt-BR").source_tag == ">>pob<<"
    for name, model in (("vocab.json", "opus-mt-tc-big-en-pt"), ("source.spm", "opus-mt-zh-en")):
        (tmp_path / name).write_bytes((published / model / name).read_bytes())
    with pytest.raises(UnfitModelError, match=r"does not fit its source\.spm"):
        vocabulary(str(tmp_path))


def test_a_pair_goes_through_english_with_models_that_are_tried_once(hub, english_spanish, tmp_path, monkeypatch):
    (folder := tmp_path / "fr-en").mkdir()
    torch.manual_seed(0)
    hub.publish(FR_EN, marian(folder, "fr", "en"))
    hub.publish(EN_ES, english_spanish)
    monkeypatch.delitem(table._table(), ("fr", "es"))
    with models.planned_downloads() as sizes:
        assert chosen("fr", "es") == [FR_EN, EN_ES]
    assert sizes == {FR_EN: (folder / "model.safetensors").stat().st_size, EN_ES: sizes[EN_ES]}
    assert not any(request.startswith("GET") and "safetensors" in request for request in hub.requests)
    (result,) = cascade.stage("translate", [text(TEXTS["fr"][1], language="fr")], to="es")
    assert (result.text, result.best.source.text) == (TEXTS["es"][1], TEXTS["fr"][1])
    hub.requests.clear()
    monkeypatch.setattr(first_use, "_trial", None)
    with models.planned_downloads() as sizes:
        assert chosen("fr", "es", trial_on="cpu") == [FR_EN, EN_ES]
    assert not sizes and not hub.requests


def test_t5_serves_where_the_hub_refuses_opus_mt_and_the_hub_is_asked_weekly(hub, caplog, monkeypatch):
    hub.fault, hub.faulty = (403, ""), "Helsinki"
    assert chosen("en", "fr-CA") == [table.T5]
    hub.requests.clear()
    assert chosen("en", "fr", trial_on="cpu") == [table.T5] and not hub.requests
    (line,) = (record.message for record in caplog.records if record.levelno == logging.WARNING)
    assert line.startswith(f"{table.T5} translates English into French, because model '{EN_FR}'")
    later = time.time() + verdicts.WEEK + 1
    monkeypatch.setattr(time, "time", lambda: later)
    assert chosen("en", "fr") == [table.T5] and len(hub.requests) == 1


def test_a_passing_fault_is_an_error_and_is_forgotten(hub, english_spanish):
    hub.publish(EN_FR, files(english_spanish))
    models.revision(table.T5)
    hub.fault = (503, "")
    with pytest.raises(CascadeError, match=f"cannot download model '{EN_FR}'"):
        chosen("en", "fr")
    hub.fault = None
    assert chosen("en", "fr") == [EN_FR]


def test_without_a_stand_in_a_refusal_is_not_held_against_the_next_run(hub, english_spanish):
    with pytest.raises(CascadeError, match="cannot translate English into Spanish"):
        chosen("en", "es")
    hub.publish(EN_ES, english_spanish)
    assert chosen("en", "es") == [EN_ES]


def test_offline_t5_serves_only_if_it_is_here(hub, monkeypatch, caplog):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(CascadeError, match="is not on this machine"):
        chosen("en", "fr")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    models.revision(table.T5)
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert chosen("en", "fr") == [table.T5] and "HF_HUB_OFFLINE is set" in caplog.text


def test_a_machine_without_a_network_does_not_try_it_on_every_run(hub, monkeypatch):
    models.revision(table.T5)
    tries = []

    def unreachable(*arguments, **options):
        tries.append(arguments)
        raise socket.gaierror

    monkeypatch.setattr(HfApi, "model_info", unreachable)
    assert chosen("en", "de") == chosen("en", "de") == [table.T5] and len(tries) == 1


def test_a_model_that_writes_nonsense_is_refused(hub, english_spanish, caplog):
    hub.publish(EN_FR, files(english_spanish, source_lang="en", target_lang="fr"))
    assert chosen("en", "fr", trial_on="cpu") == chosen("en", "fr") == [table.T5]
    assert "fails its first use" in caplog.text
    with pytest.raises(CascadeError, match="fails its first use: for 'My sister"):
        cascade.stage("translate", [text("Hello.", language="en")], to="fr", model=EN_FR)


@pytest.mark.parametrize(
    ("target", "texts", "garbage"),
    [
        (
            "fr",
            "Ma soeur achetait un véhicule rouge 1985.|Les gosses jouent au parc.|Le bouquin a 250 feuilles.",
            False,
        ),
        ("zh", "1985年我妹妹买了一部红车|小孩在院子里玩耍|此书共250页", False),
        ("ko", "그들은,우리는 모자입니다.|신뢰할 수 있습니다.|ATP입니다.", True),
        ("fr", "Le parlement est dans la salle.|Il est interdit de le dire.|Une politique des transports.", True),
        ("ta", "௧௯௮௫ இல்|குழந்தைகள்|பக்கங்கள்", False),
        ("ta", "ஒன்று|இரண்டு|மூன்று", True),
    ],
)
def test_a_clumsy_translation_is_not_garbage(target, texts, garbage):
    assert first_use.is_garbage(list(map(Candidate, texts.split("|"))), "en", target) == garbage


def test_whisper_is_offered_where_no_model_can_be_had(hub):
    for source in ("de", "haw"):
        with pytest.raises(CascadeError, match=f"cascade transcribe --from {source} --set asr.task=translate"):
            chosen(source, "en")


def test_serbian_is_not_spoken_in_sorbian_and_bokmal_is_norwegian(hub):
    listed = {name: {"num_speakers": 1} for name in ("sr_RS-serbski_institut-medium", "no_NO-talesyntese-medium")}
    hub.publish("rhasspy/piper-voices", {"voices.json": json.dumps(listed).encode()})
    assert voices.default_voices("nb") == ("no_NO-talesyntese-medium",)
    with pytest.raises(CascadeError, match="no voice for Serbian"):
        voices.default_voices("sr")


def test_unrelated_news_is_garbage_in_every_script():
    with gzip.open(data("text/ntrex/news.tsv.gz"), "rt", encoding="utf-8") as file:
        header, *rows = (line.rstrip("\n").split("\t") for line in islice(file, 4))
    columns = {name: column for name, *column in zip(header, *rows, strict=True) if name in first_use.known()}
    assert len(columns) > 10
    for language, lines in columns.items():
        assert first_use.is_garbage([Candidate(line[:40]) for line in lines], "en", language), language
