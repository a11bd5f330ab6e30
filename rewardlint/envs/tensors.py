"""Torch's tensors and generators on any device, without importing torch."""

import sys
from typing import Any


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def is_torch_generator(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and issubclass(type(value), torch.Generator)


def holds_tensors(value: Any) -> bool:
    if isinstance(value, dict | list | tuple):
        return any(map(holds_tensors, value.values() if isinstance(value, dict) else value))
    return is_tensor(value)


def without_tensors(value: Any) -> Any:
    """With an array for each tensor in it. NumPy refuses one that is on a GPU or has a gradient."""
    if is_tensor(value):
        # NumPy has no bfloat16.
        return (value.float() if value.dtype is sys.modules["torch"].bfloat16 else value).numpy(force=True)
    if not holds_tensors(value):
        return value
    if isinstance(value, dict):
        return {key: without_tensors(item) for key, item in value.items()}
    return (list if isinstance(value, list) else tuple)(map(without_tensors, value))


class TorchDraws:
    """Torch's default generators as one: the CPU's, and one for each GPU."""

    def __init__(self) -> None:
        self._is_queued = False

    def manual_seed(self, seed: int) -> None:
        """`torch.manual_seed` also prepares every kind of accelerator, which costs more than a small step."""
        for generator in self._generators():
            generator.manual_seed(seed)
        cuda = sys.modules["torch"].cuda
        # For an environment that first uses the GPU in `reset`. Queueing is too slow to do each time.
        if not (self._is_queued or cuda.is_initialized()):
            self._is_queued = True
            cuda.manual_seed_all(seed)

    def get_state(self) -> list[Any]:
        return [generator.get_state() for generator in self._generators()]

    def set_state(self, states: list[Any]) -> None:
        for generator, state in zip(self._generators(), states, strict=False):
            generator.set_state(state)

    def _generators(self) -> tuple[Any, ...]:
        torch = sys.modules["torch"]
        return torch.default_generator, *torch.cuda.default_generators
