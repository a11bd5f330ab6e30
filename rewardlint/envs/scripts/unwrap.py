"""From what a learner is given to the one environment that pays its rewards."""

import itertools
from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from rewardlint.envs.hosting.old_gym import make_id
from rewardlint.envs.layers import beneath, layers

# They change neither actions, observations nor rewards, and their records would pass for state.
BOOKKEEPING = {
    "Autoreset", "Monitor", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordTerms",
    "RenderCollection", "VecCheckNan", "VecMonitor", "VecTransposeImage", "VecVideoRecorder", "Wrapper",
}  # fmt: skip
# Their running statistics would make an episode's return depend on the episodes before it.
NORMALISERS = {
    "NormalizeObservation": "TransformObservation",
    "NormalizeReward": "TransformReward ClipReward",
}
_LIBRARIES = ("gym.", "gymnasium.", "stable_baselines3.", "rewardlint.terms.")


@dataclass(frozen=True)
class Single:
    env: Any
    # Wrappers that matter to the learner, but that one environment cannot keep.
    left_out: tuple[str, ...]


def single(given: Any) -> Single:
    env, outer = _first_of_vector(make_id(given) if isinstance(given, str) else given)
    chain = layers(env)
    names = [type(each).__name__ if type(each).__module__.startswith(_LIBRARIES) else "" for each in chain]
    dropped = {at for at, name in enumerate(names[:-1]) if name in NORMALISERS}
    # A clip just outside a normaliser is meant for normalised values.
    dropped |= {at - 1 for at in dropped if at and names[at - 1] in NORMALISERS[names[at]].split()}
    kept = [each for at, each in enumerate(chain[:-1]) if at not in dropped and names[at] not in BOOKKEEPING]
    kept.append(chain[-1])
    for wrapper, inner in itertools.pairwise(kept):
        if beneath(wrapper) is not inner:
            setattr(wrapper, "wrapped" if "wrapped" in vars(wrapper) else "env", inner)
    if vars(chain[-1]).get("render_mode") == "human":
        chain[-1].render_mode = None
    return Single(kept[0], (*outer, *(names[at] for at in sorted(dropped))))


def _first_of_vector(given: Any) -> tuple[Any, list[str]]:
    """A natively batched environment is left as it is, for its own adapter."""
    vector, names = given, []
    while inner := _inner_vector(vector):
        names.append(type(vector).__name__)
        vector = inner
    members = vars(vector).get("envs")
    if not (isinstance(members, list) and hasattr(vector, "num_envs")):
        return given, []
    vector.envs = []  # Or its finaliser would close ours.
    return members[0], [name for name in names if name not in BOOKKEEPING]


def _inner_vector(vector: Any) -> Any:
    return vector.env if isinstance(vector, gym.vector.VectorWrapper) else vars(vector).get("venv")
