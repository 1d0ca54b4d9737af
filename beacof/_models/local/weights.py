"""Finding the GGUF file for a `local/…` name, downloading and converting it on first use."""

import json
import os
import re
from collections.abc import Callable
from pathlib import Path

import filelock

from beacof._cache import cache_folder
from beacof._errors import InputError, StopRun
from beacof._models.spec import LOCAL

Status = Callable[[str], None]
_PREFERRED = ("q8_0", "q6_k", "q5_k_m", "q4_k_m", "q4_0")
_SHARD = re.compile(r"-\d{5}-of-\d{5}")
_ACCESSORY = re.compile(r"mmproj|(?:^|/)(?:mtp|draft|eagle3?|dflash|imatrix)[-_./]", re.IGNORECASE)


def source_of(name: str) -> str:
    """The file or repository that a name stands for."""
    source = name.partition("/")[2] or LOCAL
    if source.endswith(".gguf"):
        if not Path(source).expanduser().is_file():
            raise InputError(f"There is no model file at {source}. An absolute path is written local//PATH.")
    elif not re.fullmatch(r"[\w.-]+/[\w.-]+(:[\w.-]+)?", source):
        raise InputError(f"'{name}' is not a model. Use local, local/OWNER/REPOSITORY or local/FILE.gguf.")
    return source


def locate(source: str, status: Status) -> Path:
    """The model's file. Once it is cached, no request is made."""
    if source.endswith(".gguf"):
        return Path(source).expanduser()
    folder = cache_folder() / "models"
    stem = source.replace("/", "--").replace(":", "--")
    pointer = folder / f"{stem}.path"

    def cached() -> Path | None:
        converted = [_converted(folder / stem, quantisation) for quantisation in _PREFERRED]
        paths = [Path(pointer.read_text("utf-8"))] if pointer.exists() else converted
        return next((path for path in paths if path.is_file()), None)

    try:
        if path := cached():
            return path
        folder.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder / f"{stem}.lock"):
            if path := cached():
                return path
            path = _download(source, folder / stem, status)
            if path.parent != folder:
                pointer.write_text(str(path), "utf-8")
            return path
    except StopRun:
        raise
    except Exception as error:  # the hub's client raises many unrelated types
        from huggingface_hub.errors import GatedRepoError

        if isinstance(error, GatedRepoError):
            raise StopRun(
                f"{source} is gated. Accept its terms on huggingface.co, then log in with `hf auth login` "
                "or set HF_TOKEN."
            ) from error
        cause = " ".join(str(error).split())[:200]
        raise StopRun(
            f"Could not get {source} ({cause}). Check the name, the network and the disk."
        ) from error


def _converted(stem: Path, quantisation: str) -> Path:
    return stem.with_name(f"{stem.name}.{quantisation}.gguf")


def _download(source: str, stem: Path, status: Status) -> Path:
    import huggingface_hub as hub
    from huggingface_hub.constants import HF_HUB_OFFLINE as offline

    from beacof._models.local.convert import check_convertible, convert

    repo, _, quantisation = source.partition(":")
    files = _cached_files(repo) if offline else hub.list_repo_files(repo)
    if wanted := choose_gguf(files, quantisation):
        family = None
    else:
        config = json.loads(Path(hub.hf_hub_download(repo, "config.json")).read_text("utf-8"))
        family = check_convertible(repo, config)
        weights = [file for file in files if file.endswith(".safetensors") and "/" not in file]
        wanted = [*weights, "config.json", "tokenizer.json", "tokenizer_config.json"]
    if not offline:
        size = sum(hub.get_hf_file_metadata(hub.hf_hub_url(repo, file)).size or 0 for file in wanted)
        status(f"First use of {repo}: downloading {size / 1e9:.1f} GB from huggingface.co.")
    paths = [Path(hub.hf_hub_download(repo, file)) for file in wanted]
    if not family:
        return paths[0]
    converted = _converted(stem, family.quantisation)

    def progress(done: int, total: int) -> None:
        if done == 1 or 5 * done // total > 5 * (done - 1) // total:
            status(f"Converting to {converted.name}: {done / total:.0%}")

    partial = converted.with_suffix(".partial")
    try:
        convert(paths[0].parent, partial, progress)
        with partial.open("r+b") as file:
            os.fsync(file.fileno())
        return partial.replace(converted)
    finally:
        partial.unlink(missing_ok=True)


def _cached_files(repo: str) -> list[str]:
    """Those in Hugging Face's cache, which may hold only a part of the repository."""
    from huggingface_hub.constants import HF_HUB_CACHE

    stored = Path(HF_HUB_CACHE, f"models--{repo.replace('/', '--')}")
    if not (reference := stored / "refs" / "main").is_file():
        raise StopRun(f"{repo} is not in Hugging Face's cache, and HF_HUB_OFFLINE is set. Unset it.")
    snapshot = stored / "snapshots" / reference.read_text("utf-8").strip()
    return [file.relative_to(snapshot).as_posix() for file in snapshot.rglob("*") if file.is_file()]


def choose_gguf(files: list[str], quantisation: str = "") -> list[str]:
    """The shards of one quantisation among a repository's files; none if it has no GGUF."""
    models = sorted(file for file in files if file.endswith(".gguf") and not _ACCESSORY.search(file))
    for tag in (quantisation.lower(),) if quantisation else (*_PREFERRED, ""):
        whole = re.compile(rf"(?<![a-z\d]){re.escape(tag)}(?![a-z\d_])" if tag else "")
        if first := next((file for file in models if whole.search(file.lower())), None):
            return [file for file in models if _SHARD.sub("", file) == _SHARD.sub("", first)]
    if quantisation:
        near = [file for file in models if quantisation.lower() in file.lower()][:6]
        hint = f" Name the whole tag of one of {', '.join(near)}." if near else ""
        raise StopRun(f"The repository has no GGUF file marked {quantisation}.{hint}")
    return []
