"""Everything that a user can set: one model for pyproject.toml, the command line and Python."""

import difflib
import json
import re
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path, PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    ValidationError,
    field_validator,
    model_validator,
)

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.report import FailOn
from rewardlint.evidence.terms import Role
from rewardlint.evidence.thresholds import Thresholds

Effort = Literal["quick", "default", "thorough"]
Format = Literal["text", "json", "sarif", "junit", "github"]

# Each worker is a process, and a run has far fewer jobs than this.
MAX_JOBS = 256
# An option that can be repeated is singular on the command line, and either form is a key.
PLURALS = {"policy": "policies"} | {
    name: f"{name}s" for name in ("weight", "role", "threshold", "limit", "pin")
}
# The key of a `vec_normalize` that names no policy.
EVERY_POLICY = "*"
# NAME=VALUE. A path such as runs/lr=0.1/best.zip holds an equals sign too.
_NAMED = re.compile(r"([\w .*-]+)=(.+)")


def require_known(word: str, known: Iterable[str], kind: str) -> str:
    known = sorted(known)
    if word in known:
        return word
    near = difflib.get_close_matches(word, known, n=1)
    hint = f"Did you mean {near[0]!r}?" if near else f"Choose from {', '.join(known)}."
    raise ValueError(f"There is no {kind} {word!r}. {hint}")


def field_name(key: str) -> str:
    name = key.replace("-", "_")
    return PLURALS.get(name, name)


def _check_keys(values: Mapping[str, Any], fields: Iterable[str], kind: str) -> dict[str, Any]:
    """The values by field name. Keys may be written with dashes or underscores."""
    fields = set(fields)
    spellings = [name.replace("_", "-") for name in fields]
    spellings += [single for single, plural in PLURALS.items() if plural in fields]
    checked: dict[str, Any] = {}
    for key, value in values.items():
        name = field_name(key)
        if name not in fields:
            require_known(key, spellings, kind)
        if name in checked:
            raise ValueError(f"The {kind} {key!r} is given twice, in two spellings.")
        checked[name] = value
    return checked


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple | set) else [value]


def _words(value: Any) -> list[str]:
    return shlex.split(value) if isinstance(value, str) else list(map(str, _listed(value)))


def _paths(value: Any) -> list[Any]:
    return [str(each) if isinstance(each, Path) else each for each in _listed(value)]


def _comma_separated(value: Any) -> list[Any]:
    items: list[Any] = []
    for item in _listed(value):
        items += filter(None, map(str.strip, item.split(","))) if isinstance(item, str) else [item]
    return items


def assignments(value: Any) -> Any:
    """A table as it is, or the table that texts such as `closer=0.1` spell."""
    if isinstance(value, Mapping):
        return value
    table = {}
    for text in _listed(value):
        name, _, assigned = str(text).rpartition("=")
        if not name.strip():
            raise ValueError(f"Write NAME=VALUE, not {text!r}.")
        table[name.strip()] = assigned.strip()
    return table


def _default_policy_name(policy: Any) -> str:
    if not isinstance(policy, str):
        return str(getattr(policy, "__name__", type(policy).__name__)).strip("<>")
    if policy.endswith(".zip") or ":" not in policy:
        return PurePath(policy).stem
    return policy.rpartition(":")[2]


def _named_policies(value: Any) -> dict[str, Any]:
    if isinstance(value, Mapping):
        return {name: str(given) if isinstance(given, Path) else given for name, given in value.items()}
    policies: dict[str, Any] = {}
    for given in _listed(value):
        policy = str(given) if isinstance(given, Path) else given
        named = isinstance(policy, str) and _NAMED.fullmatch(policy)
        name, policy = (named[1].strip(), named[2].strip()) if named else (None, policy)
        name = name or _default_policy_name(policy)
        if policies.setdefault(name, policy) != policy:
            raise ValueError(f"Two policies are called {name!r}. Name each, as NAME=POLICY.")
    return policies


def _by_policy(value: Any) -> dict[str, str]:
    if isinstance(value, Mapping):
        return {name: str(given) for name, given in value.items()}
    found = [(_NAMED.fullmatch(text), text) for text in map(str, _listed(value))]
    return dict((named[1], named[2]) if named else (EVERY_POLICY, text) for named, text in found)


def _ranking(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    names = re.split(r"\s*>\s*|\s+beats\s+", value.strip())
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise ValueError(f"Name two policies, as in 'walk beats stand', not {value!r}.")
    return names


def _percentage(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and value.endswith("%") else value


Rate = Annotated[float, Field(ge=0, le=1), BeforeValidator(_percentage)]
Reference = str | Callable[..., Any]


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Ignore(_Strict):
    """Findings to leave out. What is None matches anything."""

    rule: str | None = None
    term: str | None = None
    target: str | None = None
    reason: str = ""

    @model_validator(mode="before")
    @classmethod
    def _read(cls, value: Any) -> Any:
        if isinstance(value, str):
            rule, _, term = value.partition(":")
            return {"rule": rule, "term": term or None}
        if isinstance(value, Mapping):
            value = _check_keys(value, cls.model_fields, "key")
            if not (value.get("rule") or value.get("term")):
                raise ValueError("Give the rule or the term to ignore.")
            if not str(value.get("reason", "")).strip():
                raise ValueError('Say why it is ignored: add reason = "...".')
        return value

    def __str__(self) -> str:
        term = f" on `{self.term}`" if self.term else ""
        return (self.rule or "any rule") + term + (f" for {self.target}" if self.target else "")


class Settings(_Strict):
    """The settings of one target. docs/settings.md describes each."""

    # The environment and its task.
    kwargs: dict[str, Any] = {}
    args: Annotated[tuple[str, ...], BeforeValidator(_words)] = ()
    gamma: float = Field(default=0.99, gt=0, le=1)
    max_steps: int | None = Field(default=None, gt=0)
    success: Reference | None = None
    metric: str | None = None
    policies: Annotated[dict[str, Reference], BeforeValidator(_named_policies)] = {}
    vec_normalize: Annotated[dict[str, str], BeforeValidator(_by_policy)] = {}
    demos: Annotated[tuple[str, ...], BeforeValidator(_paths)] = ()
    prefer: Annotated[
        tuple[Annotated[tuple[str, str], BeforeValidator(_ranking)], ...], BeforeValidator(_listed)
    ] = ()
    weights: Annotated[dict[str, FiniteFloat], BeforeValidator(assignments)] = {}
    pins: Annotated[dict[str, FiniteFloat], BeforeValidator(assignments)] = {}
    roles: Annotated[dict[str, Role], BeforeValidator(assignments)] = {}

    # The search.
    effort: Effort = "default"
    seed: int = Field(default=0, ge=0, lt=2**32)
    jobs: int | None = Field(default=None, gt=0, le=MAX_JOBS)
    # None leaves the cap to the effort.
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    cluster: str | None = None
    thresholds: Thresholds = Field(default_factory=Thresholds)

    # The gate. Selecting nothing selects every rule.
    select: Annotated[tuple[str, ...], BeforeValidator(_comma_separated)] = ()
    ignore: Annotated[tuple[Ignore, ...], BeforeValidator(_comma_separated)] = ()
    fail_on: FailOn = "error"
    allow_undecided: bool = False
    plugins: Annotated[tuple[str, ...], BeforeValidator(_comma_separated)] = ()
    baseline: Path | None = None
    format: Format = "text"
    out: Path | None = None

    # Columns of a training log; `success` above names one too.
    terms: Annotated[tuple[str, ...], BeforeValidator(_comma_separated)] = ()
    total: str | None = None
    episode: str | None = None
    step: str | None = None
    length: str | None = None
    encoding: str = "utf-8-sig"

    # For `solve` and `tune`.
    method: Literal["value-iteration", "policy-iteration"] = "value-iteration"
    horizon: int | None = Field(default=None, gt=0)
    limits: Annotated[dict[str, Rate], BeforeValidator(assignments)] = {}

    @model_validator(mode="before")
    @classmethod
    def _read_keys(cls, values: Any) -> Any:
        return _check_keys(values, cls.model_fields, "setting") if isinstance(values, Mapping) else values

    @field_validator("gamma", "max_steps", "seed", "jobs", "timeout", "horizon", mode="before")
    @classmethod
    def _refuse_booleans(cls, value: Any) -> Any:
        if isinstance(value, bool):
            raise ValueError("Give a number.")
        return value

    @field_validator("kwargs", mode="before")
    @classmethod
    def _read_json(cls, value: Any) -> Any:
        try:
            return json.loads(value) if isinstance(value, str) else value
        except json.JSONDecodeError as error:
            raise ValueError(f"""Write JSON, such as '{{"size": 5}}', not {value!r} ({error}).""") from None

    @field_validator("thresholds", mode="before")
    @classmethod
    def _read_thresholds(cls, value: Any) -> Any:
        if isinstance(value, Thresholds):
            return value
        return _check_keys(assignments(value), Thresholds.model_fields, "threshold")

    @classmethod
    def parse(cls, values: Mapping[str, Any], origin: str = "") -> Self:
        """Validate, with errors that say where a bad value came from."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise RewardlintError(_describe(error, origin)) from None

    def overlay(self, other: "Settings") -> Self:
        """These settings under those that `other` was given. Tables merge; ignores and rankings add up."""
        changes = {}
        for name in other.model_fields_set:
            under, over = getattr(self, name), getattr(other, name)
            if isinstance(over, Thresholds):
                over = under.model_copy(update=over.model_dump(exclude_unset=True))
            elif isinstance(over, dict):
                over = under | over
            elif name in ("ignore", "prefer"):
                over = tuple(dict.fromkeys(under + over))
            changes[name] = over
        return self.model_copy(update=changes)


def _describe(error: ValidationError, origin: str) -> str:
    lines: dict[str, str] = {}
    for problem in error.errors():
        key = str(problem["loc"][0]).replace("_", "-") if problem["loc"] else ""
        if problem["type"] == "value_error":
            text = str(problem["ctx"]["error"])
        else:
            text = f"{problem['msg']}, not {problem['input']!r}."
        lines.setdefault(key, ": ".join(filter(None, [origin, key, text])))
    return "\n".join(lines.values())
