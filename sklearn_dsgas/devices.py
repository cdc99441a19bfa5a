"""Choose a device that works, before any training."""

import torch

CPU = torch.device("cpu")


def resolve_device(device: str | torch.device) -> torch.device:
    """Return the device that a parameter names; ``"auto"`` is a CUDA GPU that works, or the CPU."""
    if device == "auto" and not torch.cuda.is_available():
        return CPU
    try:
        return _probe("cuda" if device == "auto" else device)
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        if device == "auto":
            return CPU
        cause = str(error).splitlines()[0].rstrip(".")
        raise ValueError(f"Can't use device={device!r}: {cause}. Try 'auto' or 'cpu'.") from None


def inference_device(device: str | torch.device) -> torch.device:
    """Return the device for a fitted model, which may have come from a machine with a GPU."""
    return (
        CPU
        if str(device).startswith("cuda") and not torch.cuda.is_available()
        else resolve_device(device)
    )


def has_fast_bfloat16(device: torch.device) -> bool:
    """Tell whether a device multiplies bfloat16 matrices in hardware."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _probe(device: str | torch.device) -> torch.device:
    # Allocating is not enough: torch may have no kernels for a GPU, and Apple's have no float64.
    total = torch.ones(2, dtype=torch.float64, device=device).sum()
    total.item()
    return total.device
