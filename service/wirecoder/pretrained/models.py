"""Which pretrained models there are, and where their files come from."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from wirecoder.support.errors import Unavailable, WirecoderError

FILES = ("config.json", "model.safetensors", "tokenizer.json")
POOLING = "1_Pooling/config.json"

_LIBRARIES = ("ctranslate2", "huggingface_hub", "py3langid", "safetensors", "tokenizers")


class Known(NamedTuple):
    name: str
    revision: str


ENGLISH = Known("intfloat/e5-small-v2", "ffb93f3bd4047442299a41ebb6fa998a38507c52")
MULTILINGUAL = Known(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
)


@dataclass(frozen=True)
class Choice:
    """What `--meaning` asks for. With no `model`, the stories' languages decide."""

    model: str | None = None

    @classmethod
    def checked(cls, model: str | None) -> "Choice":
        """Raises at once if the extra or a model that was named is missing, and not after the stories are read."""
        check_installed()
        if model:
            folder_of(model)
        return cls(model)


def check_installed() -> None:
    """Raises if the extra is missing. It imports none of it."""
    if missing := [name for name in _LIBRARIES if find_spec(name) is None]:
        how = "run `pip install '.[meaning]'` in wirecoder's folder"
        raise WirecoderError(f"--meaning needs {missing[0]}, from the extra wirecoder[meaning]: {how}")


def prefix_of(model: str) -> str:
    """What must come before each text. The E5 models were trained with a prefix, which only their name tells."""
    return "query: " if "e5" in Path(model).name.partition("@")[0].lower().split("-") else ""


def folder_of(model: str) -> Path:
    """The files of a folder, or of `NAME` or `NAME@REVISION` on the Hugging Face hub, downloaded if need be."""
    is_path = Path(model).exists() or model.startswith((".", "/", "~"))
    folder = Path(model).expanduser() if is_path else _downloaded(model)
    if missing := [name for name in FILES if not (folder / name).is_file()]:
        raise WirecoderError(f"the model {model} has no {missing[0]}: it needs {', '.join(FILES)}")
    return folder


def _downloaded(model: str) -> Path:
    from huggingface_hub import snapshot_download

    name, _, revision = model.partition("@")
    revision = revision or dict([ENGLISH, MULTILINGUAL]).get(name, "main")
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=[*FILES, POOLING]))
    except Exception as error:  # The hub raises its own errors, the system's and those of its HTTP client.
        folder = name.rpartition("/")[2]
        raise Unavailable(
            f"cannot get the model {name} from the Hugging Face hub ({type(error).__name__}). Check the name, or run "
            f"`hf download {name} {' '.join(FILES)} {POOLING} --revision {revision} --local-dir {folder}` where there "
            f"is a network, and give --meaning-model ./{folder}"
        ) from None
