"""Turns a command's settings groups into flags, variables and TOML keys, read in that order."""

import inspect
import tomllib
from collections.abc import Callable, Iterator, Mapping
from dataclasses import Field, fields, is_dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, NewType, get_type_hints

import typer

from weanstream.errors import SettingError
from weanstream.settings import Duration, format_duration, parse_duration

Config = NewType("Config", dict[str, Any])
"""The whole TOML file, for a command that reads its tables."""

Command = Callable[..., None]

_KEYS: set[str] = set()
"""Every command's settings, since one file may serve them all."""


def _check(config: Mapping[str, Any], path: Path) -> None:
    from weanstream.watchlist import TABLES

    for key, value in config.items():
        if key in _KEYS and isinstance(value, dict | list):
            raise SettingError(f"{path}: {key!r} must be one value, not a table or a list")
        if key not in _KEYS and key not in TABLES:
            close = get_close_matches(key, [*_KEYS, *TABLES], n=1)
            hint = f"; did you mean {close[0]!r}?" if close else ""
            raise SettingError(f"{path}: there is no setting {key!r}{hint}")


def _read_config(context: typer.Context, path: Path | None) -> Path | None:
    """Runs before the other options are parsed, so that the file can supply their defaults."""
    config: dict[str, Any] = {}
    if path is not None:
        try:
            loaded = tomllib.loads(path.read_text("utf-8-sig"))
        except OSError as error:
            raise SettingError(f"cannot read --config {path}: {error.strerror}") from error
        except ValueError as error:
            raise SettingError(f"{path} is not TOML in UTF-8: {error}") from error
        config = {key.replace("-", "_"): value for key, value in loaded.items()}
        _check(config, path)
    context.default_map = {
        key: value if isinstance(value, bool) else str(value)
        for key, value in config.items()
        if key in _KEYS
    }
    context.meta["config"] = config
    return path


def _duration(text: str) -> Duration:
    try:
        return parse_duration(text)
    except SettingError as error:
        raise typer.BadParameter(str(error)) from error


def _keyword(name: str, kind: Any, option: Any, default: Any) -> inspect.Parameter:
    annotation = Annotated[kind, option]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def _flag(setting: Field[Any], kind: Any) -> inspect.Parameter:
    option = typer.Option(
        help=setting.metadata["help"],
        envvar=f"WEANSTREAM_{setting.name.upper()}",
        show_envvar=False,
        show_default=setting.default is not None,
    )
    default: Any = setting.default
    if kind in (Duration, Duration | None):
        option.parser, option.metavar = _duration, "DURATION"
        kind, default = int | None, default and format_duration(default)
    _KEYS.add(setting.name)
    return _keyword(setting.name, kind, option, default)


def _parameters(command: Command, hints: Mapping[str, Any]) -> Iterator[inspect.Parameter]:
    for name, parameter in inspect.signature(command).parameters.items():
        kind = hints[name]
        if is_dataclass(kind):
            kinds = get_type_hints(kind)
            yield from (_flag(setting, kinds[setting.name]) for setting in fields(kind))
        elif kind is not Config:
            yield parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY, annotation=kind)
    option = typer.Option(
        "--config",
        help="A TOML file of settings, watch lists and receivers.",
        envvar="WEANSTREAM_CONFIG",
        show_envvar=False,
        is_eager=True,
        callback=_read_config,
    )
    yield _keyword("config_file", Path | None, option, None)
    yield inspect.Parameter("context", inspect.Parameter.KEYWORD_ONLY, annotation=typer.Context)


def with_settings(command: Command) -> Command:
    """The command as typer should see it, with a flag for each field of its settings groups."""
    hints = get_type_hints(command, include_extras=True)
    hints.pop("return", None)

    def run(context: typer.Context, **given: Any) -> None:
        def argument(name: str, kind: Any) -> Any:
            if kind is Config:
                return context.meta["config"]
            if isinstance(kind, type) and is_dataclass(kind):
                return kind(**{setting.name: given[setting.name] for setting in fields(kind)})
            return given[name]

        command(**{name: argument(name, kind) for name, kind in hints.items()})

    parameters = list(_parameters(command, hints))
    vars(run)["__signature__"] = inspect.Signature(parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__ = command.__doc__
    return run
