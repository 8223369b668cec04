"""Runs models in a process of their own, at low priority, so that they slow no crawl or query."""

import os
import threading
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

from gazetteer.core.errors import GazetteerError
from gazetteer.core.home import MODEL_LANE, Home

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

T = TypeVar("T")
_TASK_SECONDS = 900
_NICENESS = 5


def run_model(home: Home, function: Callable[..., T], *arguments: Any) -> T:
    """Runs a module-level function in the worker. Keep it short: others wait behind it."""
    from gazetteer.core.workers.sandbox import explain

    task = home.executor(MODEL_LANE).submit(_run, function, *arguments, timeout=_TASK_SECONDS)
    try:
        result: T = task.result()
    except Exception as error:
        raise GazetteerError(f"The model could not be run. {explain(error)}") from error
    return result


def encode(folder: str, texts: list[str]) -> "NDArray[np.float32]":
    """A task for `run_model`."""
    vectors: NDArray[np.float32] = _encoder(folder).encode(texts, show_progress_bar=False)
    return vectors


@cache
def _encoder(folder: str) -> Any:
    from sentence_transformers import SentenceTransformer

    return SentenceTransformer(
        folder,
        local_files_only=True,
        trust_remote_code=False,
        model_kwargs={"use_safetensors": True},
    )


def _run(function: Callable[..., T], *arguments: Any) -> T:
    _prepare_process()
    return function(*arguments)


@cache
def _prepare_process() -> None:
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
    os.environ["TRANSFORMERS_VERBOSITY"] = "error"
    # Threads that spin while they wait would take the cores from other work.
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
    from tqdm import tqdm

    # Its own lock is a semaphore, of which Python warns when the worker is stopped.
    tqdm.set_lock(threading.RLock())
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
