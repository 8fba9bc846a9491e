"""The option by which a benchmark tries another value for one of the filter's constants."""

import importlib

import click


def _set(_context: click.Context, _option: click.Parameter, constants: tuple[str, ...]) -> None:
    for constant in constants:
        path, value = constant.split("=")
        module_name, name = f"junkd.models.filter.{path}".rsplit(".", 1)
        module = importlib.import_module(module_name)
        if not hasattr(module, name):
            raise click.BadParameter(f"{module_name} has no {name}")
        setattr(module, name, float(value))


set_option = click.option(
    "--set", multiple=True, metavar="MODULE.NAME=NUMBER", callback=_set, expose_value=False
)
