"""What variables, attributes and containers hold at one point of the function being followed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from rewardlint.terms.flow.changes import Changes
from rewardlint.terms.flow.graph import (
    UNKNOWN,
    Change,
    Frame,
    Spot,
    Sym,
    assigned,
    either,
    outcomes,
    settle,
    unknown,
)

# A longer container holds data, not terms.
MAX_ENTRIES = 64
# Among a container's entries, this key says that the others are no longer all that it holds.
SPOILED = object()
ABSENT = "absent"


@dataclass(frozen=True)
class Attributes:
    """Stands for the attributes of a live object."""

    of: int


Entries = dict[Any, Sym]
# Keyed by frame, box, `Attributes`, or the id of a live container. Entries are replaced, never changed.
State = dict[Any, Entries]


def box(kind: str, entries: Mapping[Any, Sym], spot: Spot, key: Any = UNKNOWN) -> Sym:
    held = {k: v if v.op == "set" else assigned(v, v.spot or spot) for k, v in entries.items()}
    return Sym("box", tuple(held.values()), spot, kind, held, key=key)


def may_be_absent(entry: Sym) -> bool:
    return any(outcome.name == ABSENT and outcome.op == "known" for outcome in outcomes(entry))


def _absent() -> Sym:
    return Sym("known", name=ABSENT, value=0)


class Memory:
    def __init__(self, changes: Changes, *, has_rows: bool) -> None:
        self.changes = changes
        # An array is then one value with a row for each instance, and no container of values.
        self.has_rows = has_rows
        self.state: State = {}

    def put(self, owner: Any, key: Any, value: Sym) -> None:
        self.state[owner] = {**self.held(owner), key: value}

    def held(self, owner: Any, state: State | None = None) -> Entries:
        first = owner.value if isinstance(owner, Sym) else {}
        return (self.state if state is None else state).get(owner, first)

    def merge(self, states: list[State], fork: Spot) -> State:
        """The state after any one of several branches, all of which began at `fork`."""
        merged = dict(states[0])
        for owner in dict.fromkeys(owner for state in states for owner in state):
            versions = [self.held(owner, state) for state in states]
            if all(version is versions[0] for version in versions):
                continue
            merged[owner] = entries = {}
            for key in dict.fromkeys(key for version in versions for key in version):
                options = [version[key] for version in versions if key in version]
                if len(options) < len(versions) and not isinstance(owner, Frame):
                    options.insert(0, self.unset(owner, key, fork))
                entries[key] = either(options)
        return merged

    def unset(self, owner: Any, key: Any, spot: Spot) -> Sym:
        """What an entry is where nothing has been assigned to it."""
        left_over = Sym("known", name=str(key), change=Change.EVERY_STEP)
        return assigned(left_over if isinstance(owner, Attributes) else _absent(), spot)

    def keys(self, container: Sym) -> list[Any] | None:
        """All the keys or indices that a container may have, if they are known."""
        found: dict[Any, Any] = {}
        for outcome in outcomes(container):
            entries = self._entries(outcome)
            if entries is None or SPOILED in entries:
                return None
            found.update(entries)
        return list(found)

    def entries(self, container: Sym) -> Entries | None:
        keys = self.keys(container)
        return None if keys is None else {key: self.item(container, key) for key in keys}

    def known_entries(self, container: Sym) -> Entries:
        """The entries that a container is known to have, whatever else it may hold."""
        known = (key for outcome in outcomes(container) for key in self._entries(outcome) or ())
        return {key: self.item(container, key) for key in known if key is not SPOILED}

    def kind(self, container: Sym) -> str:
        outcome = outcomes(container)[-1]
        if outcome.op == "box":
            return outcome.name
        kinds = ((Mapping, "dict"), (np.ndarray, "array"), (list | tuple, "list"))
        return next((name for kind, name in kinds if isinstance(outcome.value, kind)), "")

    def item(self, container: Sym, key: Any, default: Sym | None = None) -> Sym:
        def pick(outcome: Sym) -> Sym:
            entries = self._entries(outcome, key)
            if entries is None or (SPOILED in entries and not (isinstance(key, str) and key in entries)):
                return Sym("item", (container,), key=key, change=self._doubt(outcome))
            kind = self.kind(outcome)
            is_position = isinstance(key, int) and (kind == "values" or (key < 0 and kind != "dict"))
            if is_position and -len(entries) <= key < len(entries):
                return list(entries.values())[int(key)]
            entry = entries.get(key) or default or _absent()
            if entry.op == "known" and entry.key is not UNKNOWN:
                entry.args = (container,)
            return entry

        found = project(container, pick)
        name = key if isinstance(key, str) else ""
        return Sym("read", (found,), name=name, via="entry")

    def store(self, container: Sym, key: Any, value: Sym) -> None:
        self.rewrite(container, lambda entries: {**entries, SPOILED if key is UNKNOWN else key: value})

    def rewrite(self, container: Sym, change: Callable[[Entries], Entries]) -> None:
        for outcome in outcomes(container):
            if outcome.op == "box":
                self.state[outcome] = change(self.held(outcome))
            elif outcome.op == "known" and isinstance(outcome.value, dict | list | np.ndarray):
                entries = self._entries(outcome)
                self.state[id(outcome.value)] = change({SPOILED: unknown()} if entries is None else entries)

    def _doubt(self, container: Sym) -> Change:
        is_changed = container.op == "box" or id(container.value) in self.state
        return Change.EVERY_STEP if is_changed else Change.NEVER

    def _entries(self, container: Sym, wanted: Any = UNKNOWN) -> Entries | None:
        value = container.value
        if container.op == "box":
            return self.held(container)
        if container.op != "known":
            return None
        if id(value) in self.state:
            return self.state[id(value)]
        if value is None and container.change is Change.NEVER:
            return {}
        keys: Any
        if isinstance(value, dict):
            keys = value
        elif isinstance(value, list | tuple) or (type(value) is np.ndarray and value.ndim):
            keys = range(len(value))
        else:
            return None
        if len(keys) > MAX_ENTRIES:
            return {wanted: self._live_entry(container, wanted)} if wanted in keys else None
        if isinstance(value, dict) and wanted is not UNKNOWN and wanted not in keys:
            return {} if container.change < Change.EVERY_STEP else None
        return {key: self._live_entry(container, key) for key in keys}

    def _live_entry(self, container: Sym, key: Any) -> Sym:
        if isinstance(key, str):
            own = self.changes.of_key(key)
        else:
            # Lists and arrays are often changed under another name.
            own = Change.NEVER if isinstance(container.value, tuple) else Change.BETWEEN_EPISODES
        name = key if isinstance(key, str) else container.name
        return Sym("known", name=name, value=container.value[key], change=max(container.change, own), key=key)


def project(sym: Sym, pick: Callable[[Sym], Sym]) -> Sym:
    """Take the same part of whatever `sym` turns out to be."""
    sym = settle(sym)
    if sym.op != "either":
        return pick(sym)
    if any(option.op != "set" for option in sym.args):
        return unknown(sym)
    return either([Sym("set", (project(option, pick),), option.spot) for option in sym.args])
