"""Finds the Parquet files of one part of a dataset, in a folder or on the Hugging Face hub."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from cascade.errors import CascadeError, require_extra, unknown
from cascade.formats import tell

_ADDRESS = re.compile(
    r"(?:hf://|https://(?:huggingface|hf)\.co/)datasets/(?P<name>[\w.-]+/[\w.-]+)(?:@(?P<at>\S+?))?/?"
)
_CONVERTED = "refs/convert/parquet"  # where the hub keeps a Parquet copy of a dataset that is in another format
_SHARD = re.compile(r"-?\d+(?:-of-\d+(?:-[0-9a-f]+)?)?$")
_SPLIT = re.compile(r"(?:partial-)?(?:train|test|dev|valid|val)(?:ation)?(?:[._].*)?")


class DatasetPart(NamedTuple):
    config: str  # such as a language, or a pair of them
    split: str


def names_dataset(name: str) -> bool:
    return bool(_ADDRESS.fullmatch(name))


def choose(files: Iterable[str], options: Mapping[str, str], place: Path | str) -> list[str]:
    """Of the paths in a dataset, the Parquet files of the `config` and `split` in the options, or of the only ones."""
    parts = {file: _part(PurePosixPath(file)) for file in sorted(files) if file.lower().endswith(".parquet")}
    for field in DatasetPart._fields:
        names = {getattr(part, field) for part in parts.values()}
        if wanted := options.get(field):
            parts = {file: part for file, part in parts.items() if getattr(part, field).lower() == wanted.lower()}
            if not parts:
                raise CascadeError(unknown(field, wanted, filter(None, names)), place)
        elif len(names) > 1:
            some = ", ".join(sorted(names)[:12]) + (" and more" if len(names) > 12 else "")
            raise CascadeError(f"has several {field}s ({some}); choose as in '#config=NAME,split=test'", place)
    return list(parts)


def download(address: str, options: Mapping[str, str]) -> Path:
    """A folder with the files that the options call for. Without a connection, it is what was fetched before."""
    require_extra("parquet", "reading a dataset")
    from huggingface_hub import HfApi, hf_hub_download
    from huggingface_hub.errors import GatedRepoError, RepositoryNotFoundError, RevisionNotFoundError

    match = _ADDRESS.fullmatch(address)
    assert match
    name, revisions = match["name"], [match["at"]] if match["at"] else ["main", _CONVERTED]
    try:
        for revision in revisions:
            dataset = HfApi().dataset_info(name, revision=revision)
            if files := _wanted([file.rfilename for file in dataset.siblings or ()], options, address):
                tell(f"{address}: using {len(files)} Parquet files of revision {dataset.sha}")
                paths = [hf_hub_download(name, file, repo_type="dataset", revision=revision) for file in files]
                return Path(paths[0]).parents[files[0].count("/")]
    except CascadeError:
        raise
    except GatedRepoError as error:
        raise CascadeError(
            "is gated: accept its terms on its page, and log in with `hf auth login`", address
        ) from error
    except (RepositoryNotFoundError, RevisionNotFoundError) as error:
        raise CascadeError("is not on the hub as Parquet files, or is private", address) from error
    except Exception as error:  # the client's transport has errors of its own
        if not (folder := _fetched_before(name, revisions, options)):
            raise CascadeError(f"cannot be fetched: {str(error).partition(chr(10))[0]}", address) from error
        return folder
    raise CascadeError("has no Parquet files", address)


def files_in(folder: Path) -> list[str]:
    found = (path.relative_to(folder) for path in folder.rglob("*.[pP][aA][rR][qQ][uU][eE][tT]"))
    return [path.as_posix() for path in found if not any(part.startswith(".") for part in path.parts)]


def _wanted(files: list[str], options: Mapping[str, str], place: str) -> list[str]:
    if not any(file.endswith(".parquet") for file in files):
        return []
    into = choose(files, {**options, "config": options["into"]}, place) if "into" in options else []
    return choose(files, options, place) + into


def _fetched_before(name: str, revisions: list[str], options: Mapping[str, str]) -> Path | None:
    from huggingface_hub import constants

    cache = Path(constants.HF_HUB_CACHE, f"datasets--{name.replace('/', '--')}")
    for revision in revisions:
        reference = cache / "refs" / revision
        folder = cache / "snapshots" / (reference.read_text().strip() if reference.is_file() else revision)
        files = _wanted(files_in(folder), options, name)
        shards = [re.search(r"-of-(\d+)", file) for file in choose(files_in(folder), options, name)]
        if files and all(not shard or int(shard[1]) == len(shards) for shard in shards):  # no download was cut off
            return folder
    return None


def _part(path: PurePosixPath) -> DatasetPart:
    """From `fr_fr/test-00000-of-00002.parquet` or `fr_fr/test/0000.parquet`."""
    folders, split = list(path.parent.parts), _SHARD.sub("", path.stem)
    if folders and (not split or _SPLIT.fullmatch(folders[-1])):
        split = folders.pop()
    return DatasetPart(folders[-1] if folders else "", split)
