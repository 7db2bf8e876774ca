"""Where, and at what precision, the neural recipes run."""

import os

import torch


def training_device(threads: int) -> torch.device:
    """A CUDA GPU if PyTorch finds one, or else the CPU with so many threads."""
    torch.set_num_threads(threads)
    # Batches seldom share a shape, and oneDNN would keep gigabytes of kernels for old ones.
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "256")
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def autocast(device: torch.device) -> torch.autocast:
    """Use bfloat16 where it is native. Emulated, it is slower than float32."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = bool(torch.cpu.get_capabilities().get("avx512_bf16"))
    return torch.autocast(device.type, torch.bfloat16, enabled=is_native)
