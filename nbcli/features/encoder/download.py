"""Finds an encoder's files in a folder of the user's, or fetches them once from the hub."""

import logging
import os
import re
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

from nbcli.errors import ModelError

WEIGHTS, CONFIG, TOKENIZER = "model.safetensors", "config.json", "tokenizer.json"
MODULES, POOLING, LENGTH = "modules.json", "1_Pooling/config.json", "sentence_bert_config.json"
TOKENIZER_CONFIG = "tokenizer_config.json"
NEEDED = (CONFIG, TOKENIZER, WEIGHTS)
# Data alone: no code and no pickle is fetched.
_FETCHED = [*NEEDED, MODULES, POOLING, LENGTH, TOKENIZER_CONFIG]
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)


def lasting_name(given: str) -> str:
    """Returns the name under which a model can find the encoder from any working folder."""
    path = os.path.expanduser(given)
    if os.path.isdir(path):
        return os.path.abspath(path)
    if not _HUB_NAME.fullmatch(given):
        raise ModelError(
            f"--encoder {given}: is neither a folder nor a name on the hub; give a name with its "
            "owner, as in sentence-transformers/all-MiniLM-L6-v2"
        )
    return given


def folder_of(name: str, revision: str, must_be_whole: bool) -> Path:
    """Returns the folder for a `lasting_name`. The hub is asked only for what is not here yet.

    Another program may have cached the weights without the files that say how much to read.
    """
    if os.path.isabs(name):
        if not os.path.isdir(name):
            raise ModelError(
                f"{name}: the model's encoder is no longer in this folder; "
                "put it back, or a link to it"
            )
        return Path(name)
    from huggingface_hub import try_to_load_from_cache

    # Each is a path, a mark that the hub has no such file, or None if it was never asked for.
    cached = {
        file: try_to_load_from_cache(name, file, revision=revision or None) for file in _FETCHED
    }
    if all(isinstance(cached[file], str) for file in NEEDED) and (
        not must_be_whole or all(cached.values())
    ):
        return Path(str(cached[WEIGHTS])).parent
    return _fetch(name, revision or None)


def _fetch(name: str, revision: str | None) -> Path:
    from huggingface_hub import constants, hf_hub_download, snapshot_download
    from huggingface_hub.errors import EntryNotFoundError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs each try again
    cache = constants.HF_HUB_CACHE
    try:
        with disable_progress_bars():
            files = snapshot_download(
                name, revision=revision, allow_patterns=_FETCHED, dry_run=True
            )
        if lacking := set(NEEDED) - {file.filename for file in files}:
            raise FileNotFoundError(f"the hub has no {min(lacking)} for it")
        size = f"{sum(file.file_size or 0 for file in files if file.will_download) / 1e6:,.0f} MB"
        print(f"nbcli: fetching the encoder {name} ({size}), once, into {cache}", file=sys.stderr)
        for absent in set(_FETCHED) - {file.filename for file in files}:
            with suppress(EntryNotFoundError):  # the cache notes that it does not exist
                hf_hub_download(name, absent, revision=revision)
        # The weights come last, as they mark the copy as whole.
        for file in sorted(files, key=lambda file: file.filename == WEIGHTS):
            with nullcontext() if sys.stderr.isatty() else disable_progress_bars():
                path = hf_hub_download(name, file.filename, revision=revision)
    except Exception as error:  # the hub's own, its HTTP library's, and the disk's
        raise ModelError(
            f"{name}: the encoder cannot be fetched ({_cause(error)}); check the name and the "
            f"network, or copy it into {cache} from a machine that has it"
        ) from error
    return Path(path).parent


def _cause(error: BaseException) -> str:
    if response := getattr(error, "response", None):
        return f"the hub answers {response.status_code} {response.reason_phrase}"
    if error.__cause__:
        return _cause(error.__cause__)
    return str(error).partition("\n")[0].rstrip(".")
