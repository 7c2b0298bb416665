"""The commands. Each is the function of its own name in the module of that name."""

from importlib import import_module

import typer

from weanstream.cli.options import with_settings

COMMANDS = (
    "demo",
    "analyze",
    "brief",
    "label",
    "score",
    "consume",
    "feed",
    "network",
    "serve",
    "doctor",
    "notify",
    "train",
    "evaluate",
    "lexicon",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("weanstream"))
        raise typer.Exit


def _root(
    version: bool = typer.Option(
        False, "--version", help="Print the version.", is_eager=True, callback=_show_version
    ),
) -> None:
    """Six-emotion analysis of Chinese microblogs, per post and per news event.

    A setting comes from its flag, else from WEANSTREAM_<FLAG>, else from the --config file.
    """


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in COMMANDS:
        module = import_module(f"{__package__}.{name}")
        app.command(name)(with_settings(getattr(module, name)))
    return app
