"""A Hugging Face encoder: fetching it, rebuilding it from its config, and running it without padding."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import transformers
from huggingface_hub import ModelCard, hf_hub_download
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.initialization import no_init_weights

from arcvec.errors import InputError, require_choice
from arcvec.models.transformer.packed_attention import PACKED_ATTENTION, attention_within
from arcvec.models.transformer.subwords import RESERVED_POSITIONS, Pack, Subwords
from arcvec.native.arrays import offsets_of, ranges

Encoder = Any  # A `transformers.PreTrainedModel`

# Only listed architectures are built, so that no config can make `transformers` fetch or run anything.
_PACKED_TYPES = ("bert", "camembert", "electra", "roberta", "xlm-roberta")
_PADDED_TYPES = ("deberta-v2", "distilbert", "modernbert", "mpnet")  # These run in padded batches of like length.
_PADDED_BATCH = 256  # Subwords
_LONGEST_INPUT = 512


class Fetched(NamedTuple):
    """A pre-trained encoder with its vocabulary."""

    encoder: Encoder
    subwords: Subwords
    credit: dict[str, str | None]  # Its name and licence


def fetch_encoder(name: str) -> Fetched:
    """Read an encoder from a folder, or from the hub and its local cache."""
    is_folder = Path(name).is_dir()
    try:
        with _quietly():
            config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
            options = _build_options(config.model_type)
            tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
            encoder = transformers.AutoModel.from_pretrained(name, **options)
    except Exception as error:  # The hub's client, the tokenisers and safetensors each have errors of their own.
        cause = str(error).strip().partition("\n")[0]
        raise InputError.at(name, None, f"cannot load this encoder: {cause}") from error

    special = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.unk_token_id
    if None in special or len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError.at(name, None, "this encoder's tokeniser is missing or lacks its special tokens")
    longest = min(config.max_position_embeddings, _LONGEST_INPUT) - RESERVED_POSITIONS
    subwords = Subwords(tokenizer.backend_tokenizer.to_str(), *special, longest)
    if not subwords.fits(config.vocab_size, config.max_position_embeddings):
        raise InputError.at(name, None, "this encoder's tokeniser does not fit its weights")
    credit = {"name": Path(name).resolve().name if is_folder else name, "license": _license(name, is_folder)}
    return Fetched(_without_pooler(encoder), subwords, credit)


def _license(name: str, is_folder: bool) -> str | None:
    """Read the licence from the encoder's card."""
    try:
        card = Path(name, "README.md") if is_folder else Path(hf_hub_download(name, "README.md"))
        found = ModelCard(card.read_text("utf-8"), ignore_metadata_errors=True).data.get("license")
    except Exception:  # Training does not need a card.
        return None
    return str(found) if found else None


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide the library's bars, and its report that the weights for masked words go unused."""
    logging = transformers.logging
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


def config_of(encoder: Encoder) -> dict[str, Any]:
    """Describe an encoder's architecture for `empty_encoder`, as JSON."""
    return _architecture(json.loads(encoder.config.to_json_string(use_diff=False)))


def empty_encoder(config: Mapping[str, Any]) -> Encoder:
    """Build an encoder whose weights are still to be filled. This reads no file and uses no network."""
    options = _build_options(config["model_type"])
    with no_init_weights():
        built = transformers.AutoModel.from_config(
            transformers.AutoConfig.for_model(**_architecture(config)), **options
        )
    return _without_pooler(built)


def _architecture(config: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the keys that name paths, or code to run."""
    return {
        key: value
        for key, value in config.items()
        if not (key.startswith("_") or key.endswith("implementation") or key == "auto_map")
    }


def _build_options(model_type: str) -> dict[str, Any]:
    require_choice("the encoder's architecture", model_type, sorted(_PACKED_TYPES + _PADDED_TYPES))
    attention = PACKED_ATTENTION if model_type in _PACKED_TYPES else "eager"
    return {"attn_implementation": attention, "dtype": torch.float32, "trust_remote_code": False}


def _without_pooler(encoder: Encoder) -> Encoder:
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder


def encode_subwords(encoder: Encoder, pack: Pack, device: torch.device) -> Tensor:
    """Return (subwords, hidden): the top layer's states."""
    ids = torch.as_tensor(pack.ids, device=device)
    if encoder.config.model_type not in _PACKED_TYPES:
        return _encode_padded(encoder, ids, pack)
    first_position = getattr(encoder.embeddings, "padding_idx", -1) + 1  # RoBERTa's start after its padding token.
    positions = ranges(np.full(len(pack.lengths), first_position), pack.lengths)
    states: Tensor = encoder(
        input_ids=ids[None],
        position_ids=torch.as_tensor(positions, device=device)[None],
        token_type_ids=torch.zeros_like(ids)[None],
        attend=attention_within(pack.lengths, device),
    ).last_hidden_state[0]
    return states


def _encode_padded(encoder: Encoder, ids: Tensor, pack: Pack) -> Tensor:
    inputs = ids.split(pack.lengths.tolist())
    batch_numbers = offsets_of(pack.lengths)[:-1] // _PADDED_BATCH
    states = []
    for chosen in np.split(np.arange(len(inputs)), np.flatnonzero(np.diff(batch_numbers)) + 1):
        batch = [inputs[number] for number in chosen]
        padded = pad_sequence(batch, batch_first=True, padding_value=encoder.config.pad_token_id or 0)
        is_real = pad_sequence([torch.ones_like(one) for one in batch], batch_first=True)
        states.append(encoder(input_ids=padded, attention_mask=is_real).last_hidden_state[is_real.bool()])
    return torch.cat(states)
