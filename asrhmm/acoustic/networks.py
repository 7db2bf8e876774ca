"""Running a stored ONNX graph.

A part holds the graph as the array `onnx`. Large constants may lie in its array `weights`, which
onnxruntime maps from the file.
"""

from pathlib import Path

import numpy as np
import onnxruntime
from llvmlite.binding import get_host_cpu_features

WEIGHTS = "weights"
# Without VNNI, x86 adds two products of an activation (up to 255) and a weight in 16 bits, which
# saturate. With weights no larger than this they cannot.
WEIGHT_LIMIT = 64
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"


def has_cuda() -> bool:
    """Whether this build of onnxruntime can use an NVIDIA GPU."""
    return _CUDA in onnxruntime.get_available_providers()


def has_wide_sums() -> bool:
    """Whether this CPU sums int8 products in 32 bits, as ARM and x86 with VNNI do."""
    features = get_host_cpu_features()
    return any(map(features.get, ("avx512vnni", "avxvnni", "neon")))


def open_session(
    graph: np.ndarray,
    folder: Path | None = None,
    *,
    threads: int = 1,
    shares_weights: bool = False,
    on_gpu: bool = False,
) -> onnxruntime.InferenceSession:
    """A session for the bytes `graph` of the part in `folder`.

    With `shares_weights`, products read the mapped file instead of a repacked copy. Processes then
    share the memory, at a cost in time that is small only when a call has many rows.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # windows vary in length
    options.add_session_config_entry("session.disable_prepacking", str(int(shares_weights)))
    # Sessions take turns, and one's idle threads would spin on the cores that the next needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if folder:
        key = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(key, str(folder.resolve()))
    session = onnxruntime.InferenceSession(
        graph.tobytes(), options, [_CUDA] * (on_gpu and has_cuda()) + [_CPU]
    )
    session.disable_fallback()
    session._model_bytes = None  # a copy of the graph, kept only to fall back on another provider
    return session
