"""A report as one HTML page that needs no network and runs no script."""

from base64 import b64encode
from html import escape

from jinja2 import Environment, PackageLoader, StrictUndefined

from stockboost import __version__
from stockboost.report.charts import to_svg
from stockboost.report.document import Chart, Report, printable


def render_page(report: Report, command: str = "") -> str:
    templates = Environment(
        loader=PackageLoader("stockboost.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("page.html").render(
        report=report, command=command, version=__version__, image=_image, kind=lambda x: type(x).__name__
    )
    return printable(page)


def render_for_notebook(report: Report) -> str:
    """The page in a frame, so that its styles leave the notebook alone."""
    return f'<iframe srcdoc="{escape(render_page(report))}" style="width:100%;height:40em;border:0"></iframe>'


def _image(chart: Chart) -> str:
    return "data:image/svg+xml;base64," + b64encode(to_svg(chart).encode()).decode()
