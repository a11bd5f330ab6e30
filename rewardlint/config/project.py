"""The `[tool.rewardlint]` table of pyproject.toml."""

import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from rewardlint.config.settings import Settings
from rewardlint.evidence.errors import RewardlintError


@dataclass(frozen=True)
class Entry:
    """A target with its own settings. `name` stands for it in reports, where one is given."""

    target: Any
    settings: Settings
    name: str | None = None


@dataclass(frozen=True)
class Project:
    root: Path = field(default_factory=Path.cwd)
    shared: Settings = field(default_factory=Settings)
    targets: tuple[Entry, ...] = ()
    # What `review` takes on top of the shared settings.
    logs: Settings = field(default_factory=Settings)

    def entries(self, targets: list[Any], options: Settings) -> list[Entry]:
        """The targets asked for, or else all that are listed. `options` win over the file."""
        if not targets and not self.targets:
            raise RewardlintError(
                "Nothing to lint. Name a target, as in `rewardlint run my_env:Env`, "
                'or list targets = ["my_env:Env"] under [tool.rewardlint] in pyproject.toml.'
            )
        chosen = [entry for target in targets for entry in self._listed(target)] or self.targets
        return [
            Entry(entry.target, self.shared.overlay(entry.settings).overlay(options), entry.name)
            for entry in chosen
        ]

    def review_settings(self, options: Settings) -> Settings:
        # A goal function, an expression and the roles of an environment's terms name no column of a log.
        success = None if re.search(r"[:<>=]|^env\.", str(self.shared.success)) else self.shared.success
        shared = self.shared.model_copy(update={"success": success, "roles": {}})
        return shared.overlay(self.logs).overlay(options)

    def _listed(self, target: Any) -> list[Entry]:
        # A class or a function finds the table that is written for it.
        spelling = f"{target.__module__}:{target.__qualname__}" if hasattr(target, "__qualname__") else target
        if not isinstance(spelling, str):
            return [Entry(target, Settings())]
        named = [entry for entry in self.targets if entry.name == target != entry.target]
        alike = [entry for entry in self.targets if _same_target(entry.target, spelling)]
        return named or [replace(entry, target=target) for entry in alike] or [Entry(target, Settings())]


def load_project(config: Path | bool = True) -> Project:
    """Read this file, or with True the nearest pyproject.toml that has our table, or with False none."""
    if isinstance(config, Path):
        table = _read_table(config)
        if table is None:
            raise RewardlintError(f"{config} has no [tool.rewardlint] table.")
        return _parse(table, config)
    for folder in [Path.cwd(), *Path.cwd().parents] if config else []:
        file = folder / "pyproject.toml"
        if file.is_file() and (table := _read_table(file)) is not None:
            return _parse(table, file)
        if (folder / ".git").exists():
            break
    return Project()


def _read_table(file: Path) -> Any:
    try:
        tools = tomllib.loads(file.read_text(encoding="utf-8-sig")).get("tool")
    except OSError as error:
        raise RewardlintError(f"Cannot read {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise RewardlintError(f"{file} is not UTF-8, which TOML requires. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise RewardlintError(f"{file} is not valid TOML: {error}.") from None
    return tools.get("rewardlint") if isinstance(tools, dict) else None


def _parse(table: Any, file: Path) -> Project:
    root = file.absolute().parent
    origin = os.path.relpath(file)

    def settings(values: Any, where: str) -> Settings:
        if not isinstance(values, Mapping):
            raise RewardlintError(f"{origin}, {where}: expected a table of settings, not {values!r}.")
        return _anchored(Settings.parse(values, f"{origin}, {where}"), root)

    if not isinstance(table, dict):
        raise RewardlintError(f"{origin}: expected a table under [tool.rewardlint], not {table!r}.")
    if "target" in table:
        raise RewardlintError(f"{origin}: There is no setting 'target'. Did you mean 'targets'?")
    listed, logs = table.pop("targets", []), table.pop("review", {})
    entries: dict[str, Entry] = {}
    for values in _target_tables(listed, origin):
        target = values.pop("target")
        name = str(values.pop("name", target))
        if name in entries:
            raise RewardlintError(f'{origin} lists {name} twice. Tell them apart with name = "...".')
        entries[name] = Entry(_from_here(target, root), settings(values, f"target {name}"), name)
    return Project(
        root,
        settings(table, "[tool.rewardlint]"),
        tuple(entries.values()),
        settings(logs, "[tool.rewardlint.review]"),
    )


def _target_tables(listed: Any, origin: str) -> list[dict[str, Any]]:
    """Targets are a list of names and tables, or a table of tables."""
    if isinstance(listed, dict):
        listed = [
            {"target": key, "name": key, **own} if isinstance(own, dict) else None
            for key, own in listed.items()
        ]
    tables = [
        {"target": each} if isinstance(each, str) else each
        for each in (listed if isinstance(listed, list) else [listed])
    ]
    if not all(isinstance(each, dict) and isinstance(each.get("target"), str) for each in tables):
        raise RewardlintError(
            f'{origin}: write targets = ["my_env:Env"], or give each target a table, '
            'as in [tool.rewardlint.targets."my_env:Env"].'
        )
    return tables


def _anchored(settings: Settings, root: Path) -> Settings:
    """Paths in the file start from its folder, wherever the command is run."""
    anchored = {
        "out": settings.out and Path(_relative(settings.out, root)),
        "baseline": settings.baseline and Path(_relative(settings.baseline, root)),
        "success": _from_here(settings.success, root),
        "vec_normalize": {
            name: file if file.lower() == "none" else _relative(Path(file), root)
            for name, file in settings.vec_normalize.items()
        },
        # What is not a path may be the id of a Minari data set.
        "demos": tuple(_relative(Path(d), root) if (root / d).exists() else d for d in settings.demos),
        "policies": {name: _from_here(policy, root) for name, policy in settings.policies.items()},
    }
    return settings.model_copy(
        update={key: anchored[key] for key in settings.model_fields_set & set(anchored)}
    )


def _from_here(reference: Any, root: Path) -> Any:
    """`file.zip`, `file.py` or `file.py:name`, as seen from the current folder. Anything else as it is."""
    if not isinstance(reference, str):
        return reference
    if reference.endswith((".zip", ".py")):
        return _relative(Path(reference), root)
    file, _, name = reference.rpartition(":")
    return f"{_relative(Path(file), root)}:{name}" if file.endswith(".py") else reference


def _relative(path: Path, root: Path) -> str:
    path = path.expanduser()
    return str(path) if path.is_absolute() else os.path.relpath(root / path)


def _same_target(one: str, other: str) -> bool:
    """`envs/maze.py:Maze`, `./envs/maze.py:Maze` and `envs.maze:Maze` are one target."""

    def dotted(target: str) -> str:
        return os.path.normpath(target).replace(".py:", ":").replace(os.sep, ".")

    return dotted(one) == dotted(other)
