"""Follow an environment and each wrapper around it, from the inside out."""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym

from rewardlint.envs.conventions import result_order
from rewardlint.envs.layers import beneath, layers
from rewardlint.terms import words
from rewardlint.terms.flow.changes import Changes
from rewardlint.terms.flow.graph import Spot, Sym, outcomes, unknown
from rewardlint.terms.flow.memory import Attributes, Memory
from rewardlint.terms.flow.statements import Interpreter
from rewardlint.terms.patch import original_class


@dataclass(frozen=True)
class Signature:
    """The method that steps, and the index or field of the reward and of `terminated` in its result."""

    method: str = "step"
    reward: int | str = 1
    ended: int | str = 2
    # Its values are arrays, with a row for each instance or under `vmap`.
    has_rows: bool = False


GYMNASIUM = Signature()
# In place of a field: the result is the reward itself.
WHOLE = ""
_ARITHMETIC = ("add", "sub", "mul", "div", "neg")


@dataclass(frozen=True)
class Layer:
    """An environment, or a wrapper that does more to the reward than pass it on."""

    env: Any
    reward: Sym
    # Where `step` begins and what it returns; None if it has no source.
    start: Spot | None
    result: Sym | None


@dataclass(frozen=True)
class Flow:
    # One for each layer, from the inside out.
    signatures: list[Signature]
    layers: dict[int, Layer]
    info: Sym
    memory: Memory
    remembered: dict[str, list[Sym]]
    # What the environment, and then each wrapper, returns as `terminated`.
    endings: list[Sym]
    # What a wrapper sees as `terminated`, and the ending beneath that it is.
    handed_on: dict[Sym, Sym]

    @property
    def signature(self) -> Signature:
        return self.signatures[-1]

    @property
    def reward(self) -> Sym:
        return self.layers[max(self.layers)].reward


def layers_of(env: Any) -> list[Any]:
    """The user's environment, then its wrappers. Our adapters are left out."""
    return [layer for layer in reversed(layers(env)) if not _is_adapter(layer)]


def _is_adapter(layer: Any) -> bool:
    return (
        not isinstance(layer, gym.Wrapper)
        and type(layer).__module__.startswith("rewardlint.")
        and beneath(layer) is not None
    )


def _signature_of(layer: Any, env: Any, usual: Signature) -> Signature:
    """A class of the user's own making may return, say, `reward, done, score`."""
    is_adapted = any(_is_adapter(outer) and beneath(outer) is layer for outer in layers(env))
    order = result_order(original_class(layer)) if is_adapted and not usual.has_rows else None
    return Signature(reward=order[1], ended=order[2]) if order else usual


def _shown_by(result: Sym, memory: Memory) -> Signature | None:
    """Beneath an adapter or a wrapper, `step` may return a dict, a record or the reward alone."""
    if all(outcome.op != "box" for outcome in outcomes(result)):
        is_number = any(outcome.op in _ARITHMETIC for outcome in outcomes(result))
        return Signature(reward=WHOLE) if is_number else None
    fields = [key for key in memory.keys(result) or () if isinstance(key, str)]
    reward = min(filter(words.names_reward, fields), key=len, default=None)
    ended = (field for field in fields if field.lower().startswith(("done", "termina")))
    return Signature(reward=reward, ended=next(ended, "done")) if reward else None


def follow(env: Any, signature: Signature = GYMNASIUM) -> Flow:
    chain = layers_of(env)
    signatures = [_signature_of(layer, env, signature) for layer in chain]
    memory = Memory(Changes(chain, signature.method), has_rows=signature.has_rows)
    interpreter = Interpreter(memory)
    paying: dict[int, Layer] = {}
    endings: list[Sym] = []
    handed_on: dict[Sym, Sym] = {}
    reward, info, size = unknown(), unknown(), 5
    for number, layer in enumerate(chain):
        result, start = interpreter.follow_step(layer, number, signature.method) or (None, None)
        # The wrappers' own code runs partly before the step, so to them no attribute has been set yet.
        memory.state = {
            owner: held for owner, held in memory.state.items() if not isinstance(owner, Attributes)
        }
        own = None
        is_inner = not signature.has_rows and layer is not env
        shown = _shown_by(result, memory) if result is not None and is_inner else None
        signatures[number] = shown or signatures[number]
        if shown and shown.reward == WHOLE:
            own = result
        elif result is not None and any(outcome.op == "box" for outcome in outcomes(result)):
            # The old API returns four values, with one flag.
            size = 4 if len(memory.keys(result) or ()) == 4 else 5
            own, info = memory.item(result, signatures[number].reward), memory.item(result, size - 1)
            endings.append(memory.item(result, signatures[number].ended))
            # A wrapper with several returns most often hands on the same dictionary in each.
            info = found[0] if len(found := outcomes(info)) == 1 else info
        if number == 0 or own is None or outcomes(own) != [reward]:
            if own is None:
                own = unknown(*([reward] if number else []), name=type(layer).__name__ if number else "")
            reward = Sym("layer", (own,), name=type(layer).__name__, key=number)
            paying[number] = Layer(layer, reward, start, result)
        ended = unknown()
        handed_on.update((ended, last) for last in endings[-1:])
        if number + 1 < len(chain):
            inner = chain[number + 1].env
            is_old = size == 4 and not _is_adapter(inner)
            values: dict[Any, Sym] = dict(enumerate([*(unknown() for _ in range(3 if is_old else 4)), info]))
            values |= {signature.reward: reward, signature.ended: ended}
            kind = "list" if isinstance(signature.reward, int) else "record"
            if shown and result is not None and not _is_adapter(inner):
                values = {field: unknown() for field in memory.keys(result) or ()}
                values |= {shown.reward: reward, shown.ended: ended}
                kind = memory.kind(result)
            seen = values.get(WHOLE) or Sym("box", name=kind, value=values)
            interpreter.steps[id(inner), signature.method] = seen
    return Flow(signatures, paying, info, memory, interpreter.remembered, endings, handed_on)
