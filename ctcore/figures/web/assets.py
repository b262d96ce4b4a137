"""Read a script, a style or a template."""

from functools import cache
from importlib.resources import files

from jinja2 import Environment, Template


@cache
def asset(name: str, package: str = "ctcore.figures.web") -> str:
    return files(package).joinpath(name).read_text(encoding="utf-8")


@cache
def template(name: str) -> Template:
    return Environment(autoescape=True).from_string(asset(name))
