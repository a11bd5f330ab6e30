"""Give several rows of a torch batch the same start, so that candidates are compared and not their luck."""

from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from rewardlint.envs.batch.arrays import Rows


class SharedDraws(TorchDispatchMode):
    """Within it, row `i` of whatever is drawn for the whole batch is a copy of row `sources[i]`."""

    def __init__(self, sources: Rows) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self._sources = torch.from_numpy(sources)

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Or torch imports its compiler, which takes seconds.

    def __torch_dispatch__(self, operation: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = operation(*args, **(kwargs or {}))
        is_draw = torch.Tag.nondeterministic_seeded in operation.tags
        if is_draw and isinstance(result, torch.Tensor) and result.shape[:1] == self._sources.shape:
            result.copy_(result[self._sources])
        return result
