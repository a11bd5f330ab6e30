"""report.json: writing it, and reading it back as plain data."""

import json
import math
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from rewardlint.evidence.errors import RewardlintError
from rewardlint.evidence.report import ReportData

SCHEMA: int = ReportData.model_fields["schema_version"].default
HOW_TO_GET_ONE = "Give the report.json that `rewardlint run` or `rewardlint review` wrote."


def render_json(report: ReportData) -> str:
    return json.dumps(nulls_for_nan(report.model_dump(by_alias=True)), indent=2, allow_nan=False) + "\n"


def nulls_for_nan(data: Any) -> Any:
    if isinstance(data, float):
        return data if math.isfinite(data) else None
    if isinstance(data, dict):
        return {key: nulls_for_nan(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [nulls_for_nan(value) for value in data]
    return data


def load_report(path: Path) -> ReportData:
    try:
        data = json.loads(path.read_bytes())
    except OSError as error:
        raise RewardlintError(f"Cannot read {path}: {error.strerror}. {HOW_TO_GET_ONE}") from error
    except (ValueError, RecursionError) as error:
        raise RewardlintError(f"{path} is not JSON ({error}). {HOW_TO_GET_ONE}") from error
    schema = data.get("schema") if isinstance(data, dict) else None
    if not isinstance(schema, int):
        raise RewardlintError(
            f'{path} is not a rewardlint report: it has no "schema" number. {HOW_TO_GET_ONE}'
        )
    if schema > SCHEMA:
        raise RewardlintError(
            f"{path} has schema {schema}, and this version reads schema {SCHEMA}. Upgrade rewardlint-gym."
        )
    try:
        return validated(data)
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise RewardlintError(f"{path} is damaged at {where}: {first['msg']}. {HOW_TO_GET_ONE}") from error


def validated(data: dict[str, Any]) -> ReportData:
    """A null where a figure must be was a NaN when it was written, and becomes one again."""
    try:
        return ReportData.model_validate(data)
    except ValidationError as error:
        for fault in error.errors():
            if fault["type"] == "float_type" and fault["input"] is None:
                *parents, key = fault["loc"]
                holder: Any = reduce(getitem, parents, data)  # type: ignore[arg-type]
                holder[key] = math.nan
    return ReportData.model_validate(data)
