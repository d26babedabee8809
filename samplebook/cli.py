"""The command line. Each command imports what it needs, so that the others start quickly."""

import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from samplebook import starting, stopping, terminal
from samplebook.analyses.errors import InputError
from samplebook.display.markup import escape

if TYPE_CHECKING:
    from samplebook.publishing.build import Summary

Command = Callable[..., None]

_TITLE_BLOCK = {
    "title": "The title, instead of one made from the data's name.",
    "author": "Your name.",
    "student-id": "Shown in the PDF that you hand in, and on no page.",
    "email": "Shown in the PDF that you hand in, and on no page.",
    "course": "The course, for the title block and the running header.",
    "assignment": "The assignment, such as 'Homework 3'.",
    "date": "The date, as 2030-01-31, 'today' or any words.",
}


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        try:
            with _complaining():
                return super().invoke(ctx)
        except KeyboardInterrupt:  # polars raises this itself, while it computes.
            click.echo("Stopped.", err=True)
            sys.exit(130)
        sys.exit(2)


@contextmanager
def _complaining() -> Iterator[None]:
    """Prints an error that is the user's to mend, and goes on after the block."""
    try:
        yield
    except InputError as error:
        terminal.complain(error)
    except BrokenPipeError:
        raise
    except OSError as error:
        terminal.complain(f"{error.filename or 'Could not finish'}: {error.strerror or error}.")


def _parse_params(ctx: click.Context, _option: object, pairs: tuple[str, ...]) -> dict[str, Any]:
    """A key's last value counts, except that conditions and mappings add up."""
    import yaml

    from samplebook import yamltext
    from samplebook.studies.options import MAPPINGS, TEXTS
    from samplebook.studies.register import verbatim_options

    starting.defer_numpys_tools()  # Looking up the study imports scipy.
    verbatim = verbatim_options(ctx.params.get("study"))
    params: dict[str, Any] = {}
    for pair in pairs:
        key, colon, text = (part.strip() for part in pair.partition(":"))
        if not (key and colon):
            raise click.BadParameter(f"write '{pair}' as key:value, such as level:0.9")
        earlier, params[key] = params.get(key), text
        if key not in verbatim:
            try:
                params[key] = yamltext.load(text)
            except yaml.YAMLError as error:
                problem = getattr(error, "problem", error)
                raise click.BadParameter(
                    f"'{text:.60}' cannot be read as YAML ({problem}). Put it in quotes."
                ) from None
        elif key in MAPPINGS or text.startswith(("'", '"') if key in TEXTS else ("'", '"', "[")):
            with suppress(yaml.YAMLError):
                value = yamltext.load(text, typed=False)
                params[key] = value if isinstance(value, dict) == (key in MAPPINGS) else text
        if key == "where" and earlier:
            params[key] = f"({earlier}) and ({params[key]})"
        elif isinstance(earlier, dict) and isinstance(params[key], dict):
            params[key] = earlier | params[key]
    return params


def _data_options(command: Command) -> Command:
    for option in (
        click.option("--sheet", metavar="NAME", help="A workbook's sheet, or its position from 1."),
        click.option(
            "-P",
            "params",
            metavar="KEY:VALUE",
            multiple=True,
            callback=_parse_params,
            help="A parameter, such as level:0.9. The value is YAML. Repeatable.",
        ),
    ):
        command = option(command)
    return command


def _title_options(command: Command) -> Command:
    paper = click.Choice(["a4", "letter"], case_sensitive=False)
    command = click.option("--paper", type=paper, help="The PDF's paper.  [default: a4]")(command)
    for name, text in reversed(_TITLE_BLOCK.items()):
        command = click.option(f"--{name}", help=text)(command)
    return command


def _title_fields(paper: str | None, **texts: str | None) -> dict[str, object]:
    """The header's fields. Most are Markdown to Quarto, so the user's text is escaped."""
    fields: dict[str, object] = {"papersize": paper} if paper else {}
    for key, text in _given(**texts).items():
        plain = key in ("student_id", "email", "date")
        fields[key.replace("_", "-")] = text if plain else str(escape(text))
    return fields


def _given(**options: str | None) -> dict[str, str]:
    return {key: value for key, value in options.items() if value is not None}


def _finish(work: "Callable[[], Summary]") -> None:
    with terminal.progress_bars():
        summary = work()
    terminal.summarise(summary)
    if summary.errors:
        sys.exit(2)


_column_option = click.option("--column", metavar="NAME", help="A column, or its position from 1.")
_solutions_option = click.option(
    "--solutions", is_flag=True, help="Show the solutions, in _solutions/ and not on the site."
)
_folder_argument = click.argument(
    "folder", metavar="[DIR]", default=".", type=click.Path(path_type=Path)
)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="samplebook")
def main() -> None:
    """Turn a data file into a statistics report, as a web page and a PDF.

    \b
    Start with:  samplebook report my.csv
    """
    stopping.exit_on_signals()
    starting.tune_the_process()


@main.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(path_type=Path),
    help="The folder to write.  [default: NAME-report, after the first file]",
)
@click.option(
    "--column",
    "columns",
    metavar="NAME",
    multiple=True,
    help="A column, or its position from 1. Repeatable.  [default: the whole table]",
)
@click.option("--overview", is_flag=True, help="Write only the overview of the whole table.")
@click.option("--each", metavar="NAME", help="Write one report for each group of this column.")
@click.option(
    "--against", metavar="FILE", help="Lead with what has changed since this earlier file."
)
@click.option("--to", type=click.Choice(["html", "pdf", "docx"]), help="Only this format.")
@_data_options
@_title_options
def report(
    data: tuple[str, ...],
    output: Path | None,
    columns: tuple[str, ...],
    overview: bool,
    each: str | None,
    against: str | None,
    to: str | None,
    sheet: str | None,
    params: dict[str, Any],
    **title_block: str | None,
) -> None:
    """Write an overview of each table, and a report on each of its measurements.

    DATA is a CSV or other text file, a workbook, JSON, Parquet, an SPSS, Stata, SAS or R file, or -
    for standard input. DIR gets a front page, a page and a PDF for each report, and source/, a
    project that you can edit and build again. It holds no name, identifier or free text.

    \b
    samplebook report penguins.csv
    samplebook report faithful.csv --column waiting -P level:0.9
    """
    from samplebook.authoring import drafting, report
    from samplebook.publishing.names import slug

    if "data" in params:
        raise InputError("Name the data file without -P: samplebook report FILE")
    named = params.pop("column", [])
    columns += tuple(map(str, named)) if isinstance(named, list) else (named,)
    title_block["title"] = params.pop("title", title_block["title"])
    folder = output or Path(f"{slug('data' if data[0] == '-' else Path(data[0]).stem)}-report")
    formats = {"html": ["html"], "pdf": ["typst"], "docx": ["docx"], None: ["html", "typst"]}[to]
    params |= _given(sheet=sheet)
    fields = _title_fields(**title_block)
    wanted = drafting.Wanted(columns, overview, each, params.pop("against", against))
    _finish(
        lambda: report.report(
            data, folder, wanted=wanted, params=params, fields=fields, formats=formats
        )
    )


@main.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path, file_okay=False))
def new(folder: Path) -> None:
    """Start a site project of your own, with one example report."""
    from samplebook.authoring import scaffold

    scaffold.new(folder)
    click.echo(f"Made a project in {folder}. There, run: samplebook preview")


class _AddCommand(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        from samplebook.authoring import scaffold

        with formatter.section("Starters"):
            formatter.write_text(", ".join(scaffold.starters()))


@main.command(cls=_AddCommand)
@click.argument(
    "data", required=False, type=click.Path(exists=True, dir_okay=False, path_type=Path)
)
@click.option(
    "--from",
    "starter",
    metavar="STARTER",
    default="standard",
    show_default=True,
    help="A starter, or the path of a document of your own.",
)
@click.option("--name", help="The document's name.  [default: after the data or the starter]")
@_column_option
@_data_options
@_title_options
def add(
    data: Path | None,
    starter: str,
    name: str | None,
    column: str | None,
    sheet: str | None,
    params: dict[str, Any],
    **title_block: str | None,
) -> None:
    """Add a report to this project.

    DATA from outside the project is copied into reports/data, which is not published. Without
    DATA, the starter keeps its example data.

    \b
    samplebook add scores.csv --from assignment --author "Your Name"
    """
    from samplebook.authoring import scaffold
    from samplebook.publishing.project import Project

    params |= _given(column=column, sheet=sheet)
    fields = _title_fields(**title_block)
    project = Project.find(Path())
    path = scaffold.add(project, starter, data=data, name=name, params=params, fields=fields)
    column = scaffold.parameters(path.read_text("utf-8")).get("column")
    subject = f", on the column {column!r}" if data and column else ""
    click.echo(f"Wrote {terminal.short(path)}{subject}. Edit it, and run: samplebook preview")


@main.command()
@_folder_argument
@click.option(
    "--hand-in", is_flag=True, help="Write PDFs with your student ID and email, into _hand-in/."
)
@_solutions_option
@click.option("--to", type=click.Choice(["docx"]), help="Write each report for Word as well.")
def build(folder: Path, hand_in: bool, solutions: bool, to: str | None) -> None:
    """Render what has changed into _site/.

    The pages of deleted reports are removed. A report with an error keeps its last good page.
    """
    from samplebook.publishing.build import build
    from samplebook.publishing.project import Project

    project = replace(Project.find(folder), hand_in=hand_in, solutions=solutions)
    _finish(lambda: build(project, word=to == "docx"))


@main.command()
@_folder_argument
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 4747, or any that is free]")
@click.option("--no-browser", is_flag=True, help="Do not open the site in a browser.")
@_solutions_option
def preview(folder: Path, port: int | None, no_browser: bool, solutions: bool) -> None:
    """Serve the site here, and render it again on each save."""
    from samplebook.publishing import preview
    from samplebook.publishing.build import build
    from samplebook.publishing.project import Project
    from samplebook.publishing.standby import Standby

    def project() -> Project:
        return replace(Project.find(folder), solutions=solutions)

    server, standby = preview.serve(project(), port), Standby()

    def rebuild(pages_only: bool) -> None:
        with _complaining():
            with terminal.progress_bars():
                summary = build(project(), pages_only=pages_only, standby=standby)
            if summary.written or summary.errors or summary.removed:
                terminal.summarise(summary, front_page=False)
            standby.prepare(project())

    def ready() -> None:
        click.echo(f"Serving {server.address} until you press Ctrl-C.")
        if not no_browser and sys.stdout.isatty():
            click.launch(server.address)

    with closing(standby):
        preview.watch(project(), server, rebuild, ready)


@main.command(add_help_option=False)
@click.argument("study", required=False, is_eager=True)  # It decides how -P values are read.
@click.argument("data", required=False)
@_column_option
@_data_options
@click.option("-h", "--help", "explain", is_flag=True, help="List the studies, or STUDY's options.")
def compute(
    study: str | None,
    data: str | None,
    column: str | None,
    sheet: str | None,
    params: dict[str, Any],
    explain: bool,
) -> None:
    """Print one study's results as JSON.

    DATA is a data file, or - for standard input. A study of a known population takes none.

    \b
    samplebook compute bootstrap faithful.csv -P column:waiting -P level:0.9
    """
    from samplebook.studies import compute as studies

    if explain:
        click.echo(f"{click.get_current_context().get_help()}\n\n{studies.describe(study)}")
    elif study is None:
        raise InputError(f"Name a study: samplebook compute STUDY [DATA]\n{studies.describe(None)}")
    else:
        with terminal.progress_bars():
            result = studies.compute(study, data, params | _given(column=column, sheet=sheet))
        for notice in result.notices:
            terminal.complain(notice, "Warning")
        click.echo(studies.as_json(result).encode())


@main.command(
    add_help_option=False,
    context_settings={"ignore_unknown_options": True, "allow_interspersed_args": False},
)
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
def quarto(arguments: tuple[str, ...]) -> None:
    """Run the Quarto that samplebook uses, e.g. publish gh-pages."""
    from samplebook.publishing import plain
    from samplebook.publishing.build import build

    sys.exit(plain.run(arguments, lambda project: _finish(lambda: build(project))))
