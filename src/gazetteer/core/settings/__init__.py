"""Settings come from `gazetteer.toml` in the home, then `GAZETTEER_*` variables, then options."""

import difflib
import json
import os
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, get_origin

from pydantic import ValidationError

from gazetteer.core.errors import InputError
from gazetteer.core.settings.catalog_settings import CatalogSettings
from gazetteer.core.settings.content_settings import ContentSettings
from gazetteer.core.settings.formats_settings import FormatSettings
from gazetteer.core.settings.lineage_settings import LineageSettings
from gazetteer.core.settings.models_settings import ModelSettings
from gazetteer.core.settings.monitors_settings import MonitorSettings
from gazetteer.core.settings.news_settings import NewsSettings
from gazetteer.core.settings.search_settings import SearchSettings
from gazetteer.core.settings.section import Section
from gazetteer.core.settings.server_settings import ServerSettings
from gazetteer.core.settings.storage_settings import StorageSettings

FILE_NAME = "gazetteer.toml"


class Settings(
    NewsSettings,
    CatalogSettings,
    FormatSettings,
    ContentSettings,
    SearchSettings,
    LineageSettings,
    MonitorSettings,
    ModelSettings,
    ServerSettings,
    StorageSettings,
):
    """Every section's keys, side by side."""


_SECTIONS = [base for base in Settings.__bases__ if issubclass(base, Section)]


def load_settings(home: Path, options: Mapping[str, Any]) -> Settings:
    """An option that is None was not given."""
    file = home / FILE_NAME
    given = {key: (value, f"'{key}' in {file}") for key, value in _read_file(file).items()}
    for key, field in Settings.model_fields.items():
        variable = f"GAZETTEER_{key.upper()}"
        text = os.environ.get(variable)
        if text:
            given[key] = (_from_variable(text, get_origin(field.annotation)), variable)
    given |= {
        key: (value, f"the option '{key}'") for key, value in options.items() if value is not None
    }
    try:
        return _validated({key: value for key, (value, _) in given.items()})
    except ValidationError as error:
        problem = error.errors()[0]
        key = str(problem["loc"][0]) if problem["loc"] else ""
        place = given[key][1] if key in given else "the settings"
        if problem["type"] == "extra_forbidden" and key not in Settings.model_fields:
            close = difflib.get_close_matches(key, list(Settings.model_fields), n=1)
            hint = (
                f"Did you mean '{close[0]}'?" if close else "`gazetteer settings` lists them all."
            )
            raise InputError(f"There is no setting {place}. {hint}") from None
        # The value stays out of the message: it may be a password.
        raise InputError(f"Cannot use {place}: {problem['msg']}.") from None


def _validated(values: dict[str, Any]) -> Settings:
    """Only by the sections that are given, since making a validator takes longer than a search."""
    if not values.keys() <= Settings.model_fields.keys():
        return Settings(**values)
    checked: dict[str, Any] = {}
    for section in _SECTIONS:
        own = {key: value for key, value in values.items() if key in section.model_fields}
        if own:
            validated = section(**own)
            checked |= {key: getattr(validated, key) for key in own}
    return Settings.model_construct(**checked)


def _read_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        return {}
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise InputError(f"{file} is not TOML in UTF-8: {error}") from None


def _from_variable(text: str, container: Any) -> Any:
    """Lists and tables are JSON; a list of plain words may also be separated by commas."""
    if container not in (list, tuple, dict):
        return text
    with suppress(ValueError):
        value = json.loads(text)
        if isinstance(value, list | dict):
            return value
    return [part.strip() for part in text.split(",")]
