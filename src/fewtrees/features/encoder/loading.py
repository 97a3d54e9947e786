"""Fetching an encoder from the Hugging Face hub or a folder, and checking that it is whole."""

import hashlib
import math
from pathlib import Path
from typing import Any

import torch
from torch import nn

from fewtrees.errors import InputError, require_extra
from fewtrees.features.encoder.source import EncoderSource

SUGGESTION = "Name one such as FacebookAI/xlm-roberta-base."


def load_encoder(source: EncoderSource, device: str) -> tuple[Any, Any]:
    """Return an encoder's tokenizer and its network, without the layers above the highest that is read."""
    if source.is_folder and not Path(source.name).is_dir():
        remedy = "Put it back, or give its new path as the encoder's name in the model's manifest.json."
        raise InputError(f"the model needs the encoder in this folder, which is not there. {remedy}", source.name)
    revision = None if source.is_folder else source.revision
    tokenizer = fetch("AutoTokenizer", source.name, revision)
    if not tokenizer.is_fast:
        raise InputError("has no tokenizer that gives offsets. Use an encoder with a tokenizer.json.", source.name)
    config = _shortened(fetch("AutoConfig", source.name, revision), source)
    # Tied weights are stored under only one of their names, which may be that of the output layer.
    kind = "AutoModelForSeq2SeqLM" if config.is_encoder_decoder else "AutoModel"
    # Weights that the files lack are drawn at random, and those draws are the caller's.
    with torch.random.fork_rng(devices=[]):
        model, report = fetch(kind, source.name, revision, config=config, output_loading_info=True)
    missing = {name: weights for name, weights in model.named_parameters() if name in report["missing_keys"]}
    # Files with only T5's encoder say that there is no decoder, but are loaded with one.
    if config.is_encoder_decoder or hasattr(model, "decoder"):
        model = _encoder_of(model, missing)
    _try_out(model.float().eval(), tokenizer, missing, source.name)
    return tokenizer, model.to(device)


def fetch(kind: str, name: str, revision: str | None, **options: Any) -> Any:
    """Load one part of an encoder with the class of transformers that `kind` names, such as "AutoTokenizer".

    A known revision comes from the local cache where it can, so that parsing needs no network.
    """
    require_extra("encoder", "transformers")
    import transformers

    transformers.logging.set_verbosity_error()
    if not transformers.is_torch_available():
        cause = f"transformers {transformers.__version__} does not work with torch {torch.__version__}"
        raise InputError(f"{cause}. Upgrade torch, or install fewtrees again with its 'encoder' extra, which does so.")
    if Path(name).is_dir():
        offline_attempts = [True]
    elif revision:
        offline_attempts = [True, False]
    else:
        offline_attempts = [False]
    fault = ""
    for offline in offline_attempts:
        # Only a download is worth a bar.
        if offline:
            transformers.logging.disable_progress_bar()
        else:
            transformers.logging.enable_progress_bar()
        try:
            loader = getattr(transformers, kind).from_pretrained
            loaded = loader(
                name, revision=revision or "main", local_files_only=offline, trust_remote_code=False, **options
            )
        except Exception as error:  # The library raises many kinds, for the network, the name and the files.
            fault = _first_line(error)
            continue
        # Given only a config, as in the cache on first use, the library makes a tokenizer with no vocabulary.
        if kind != "AutoTokenizer" or len(loaded) > len(loaded.all_special_ids):
            return loaded
        fault = "its tokenizer's files are missing"
    if "gated repo" in fault:
        remedy = "Accept its terms on its page at Hugging Face, and put your access token in the variable HF_TOKEN."
        raise InputError(f"is gated: its makers let only those download it who have asked. {remedy}", name)
    remedy = "Check the folder's files." if Path(name).is_dir() else "Check the name, and the network."
    raise InputError(f"cannot be loaded as an encoder ({fault}). {remedy}", name)


def cached_revision(name: str) -> str | None:
    """Return the commit of an encoder in the hub's cache, which names each revision's folder after its commit."""
    from huggingface_hub import try_to_load_from_cache

    path = try_to_load_from_cache(name, "config.json")
    return Path(path).parent.name if isinstance(path, str) else None


def checksum(model: nn.Module) -> str:
    """Return a checksum of a few numbers from each matrix. It stands in for the revision of an encoder in a folder."""
    matrices = [w for name, w in model.named_parameters() if w.dim() > 1 and not name.startswith("pooler")]
    samples = [weights.detach().flatten()[:: math.isqrt(weights.numel())].cpu() for weights in matrices]
    return hashlib.sha256(torch.cat(samples).numpy().tobytes()).hexdigest()[:16]


def _shortened(config: Any, source: EncoderSource) -> Any:
    """Cut the config's stack of layers down to those that are read."""
    if config.model_type == "xmod" and not config.default_language:
        remedy = (
            'Download it to a folder, set "default_language" in its config.json to the nearest, and name the folder'
        )
        raise InputError(
            f"has a module for each language. {remedy}. It has: {' '.join(config.languages)}.", source.name
        )
    try:
        config.num_hidden_layers = source.layers[-1]
    except NotImplementedError:
        raise InputError(f"has no plain stack of layers to read. {SUGGESTION}", source.name) from None
    return config


def _encoder_of(model: Any, missing: dict[str, nn.Parameter]) -> Any:
    """Return the encoder half of a model that has a decoder, with the embeddings that the two halves share."""
    encoder = model.get_encoder()
    if any(weights is encoder.get_input_embeddings().weight for weights in missing.values()):
        encoder.set_input_embeddings(model.get_input_embeddings())
    return encoder


def _try_out(model: nn.Module, tokenizer: Any, missing: dict[str, nn.Parameter], name: str) -> None:
    """Read a short text, and refuse an encoder that cannot or whose states depend on weights that its files lack.

    Other weights may be missing, such as those of a pooler.
    """
    model.requires_grad_(False)
    for weights in missing.values():
        # Zeros, so that they do not change the checksum from one load to the next.
        weights.requires_grad_(False).zero_().requires_grad_(True)
    ids = torch.tensor([tokenizer("a b")["input_ids"]])
    try:
        with torch.enable_grad():
            states = model(input_ids=ids, attention_mask=torch.ones_like(ids), output_hidden_states=True).hidden_states
            is_whole = not torch.stack(states).requires_grad
    except Exception as error:  # Each architecture fails in its own way.
        raise InputError(f"cannot read text alone ({_first_line(error)}). {SUGGESTION}", name) from None
    if not is_whole:
        cause = f"its files lack weights that it needs, such as {next(iter(missing))}"
        raise InputError(f"{cause}. Fetch it again, or check that its config.json belongs with them.", name)


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0]
