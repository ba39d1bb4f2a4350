"""The viewer as one element, which needs nothing from its page but the colours."""

from importlib.resources import files

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from attribution.report.viewer.catalogue import Exhibits


def viewer_html(exhibits: Exhibits) -> Markup:
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(_asset("html.jinja"))
    return Markup(
        template.render(
            exhibits=exhibits,
            data=Markup(exhibits.data),
            style=Markup(_asset("css")),
            script=Markup(_asset("js")),
        )
    )


def _asset(ending: str) -> str:
    return files("leakreplay_templates").joinpath(f"report/viewer.{ending}").read_text(encoding="utf-8")
