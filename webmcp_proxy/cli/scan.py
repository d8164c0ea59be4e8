import json
import shlex
from collections.abc import Callable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from webmcp_proxy.cli.common import (
    BAD_USAGE,
    DEFAULT_CONFIG,
    FAILED,
    browser_errors_reported,
    config_errors_reported,
    config_option,
    cookie_option,
    crawl_option,
    fail,
    json_option,
    origin_option,
    path_option,
    print_json,
    read_config,
    say,
)

if TYPE_CHECKING:
    from webmcp_proxy.authoring.scanning.proposals import Survey
    from webmcp_proxy.authoring.scanning.sightings import Sighting
    from webmcp_proxy.config import Config


@click.command()
@click.argument("targets", metavar="TARGET...", nargs=-1, required=True)
@crawl_option
@click.option(
    "--browser",
    is_flag=True,
    help="Read each page in Chromium, to see what scripts build and hide.",
)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write the rules here. A file that exists only gains rules for forms that it lacks.",
)
@cookie_option
@json_option
@config_option
@origin_option
@path_option
def scan(
    targets: tuple[str, ...],
    crawl: bool,
    browser: bool,
    output: Path | None,
    cookie: str,
    as_json: bool,
    config_file: Path | None,
    origin: str | None,
    path: str | None,
) -> None:
    """Find a site's forms, and propose rules for them.

    TARGET is a URL, a file, a /path of the origin, or - for stdin. To start:

    \b
      webmcp-proxy scan https://example.com --crawl -o webmcp.toml
    """
    from webmcp_proxy.authoring.pages import Page, Unavailable
    from webmcp_proxy.authoring.scanning.building import builder
    from webmcp_proxy.authoring.scanning.proposals import Survey
    from webmcp_proxy.authoring.scanning.settings import NO_TRANSFORM_TABLE, origin_table
    from webmcp_proxy.authoring.scanning.writing import refusal_lines
    from webmcp_proxy.authoring.stamped import StampedPage, stamped_pages
    from webmcp_proxy.authoring.targets import may_be_remote, read_targets
    from webmcp_proxy.config import parse_config

    is_extended = bool(output and output.is_file() and output.stat().st_size)
    covering = output if is_extended else config_file
    config = reaching = (
        read_config(covering, origin) if covering else parse_config("", origin=origin)
    )
    # The default config says how to reach the origin, but its rules are no reason to keep quiet.
    if not config.origin and any(map(may_be_remote, targets)):
        reaching = read_config(config_file) if config_file or DEFAULT_CONFIG.exists() else config
    fetched: list[Page] = []  # Only the first is kept.
    failures: list[Unavailable] = []

    def pages(build: Callable[[Page], Page]) -> Iterator[StampedPage]:
        sources = read_targets(targets, reaching, path, say if crawl else None, build, cookie)
        for page in stamped_pages(sources, config, say, as_served=False):
            # The page for a missing address is one of the site's templates, if it has forms.
            if isinstance(page, StampedPage) and page.source.is_error:
                status = page.source.context.status
                if status != 404 or not page.forms:
                    page = Unavailable(page.source.name, f"answered with status {status}")
            if isinstance(page, Unavailable):
                say(str(page))
                failures.append(page)
            else:
                if page.source.is_fetched and not fetched:
                    fetched.append(page.source)
                yield page

    building = builder(reaching) if browser else nullcontext(lambda page: page)
    with browser_errors_reported(), building as build:
        survey = Survey(config, pages(build))
    if as_json:
        print_json({"pages": [_page_json(survey, name, forms) for name, forms in survey.pages]})
    if survey.sightings:
        for line in refusal_lines(survey):
            say(f"No rule for the {line}.")
        if built := survey.built_by_script:
            more = f" and {len(built) - 1} more page(s)" * (len(built) > 1)
            say(f"JavaScript seems to build {built[0]}{more}; add --browser to see all forms.")
        if output or not as_json:
            # What is added to a config, by us or by hand, leaves its settings as they are.
            is_addition = covering and (is_extended or not output) and config.model_fields_set
            settings = (
                "" if is_addition else origin_table(next(iter(fetched), None), reaching.origin)
            )
            if survey.needs_no_transform_ignored and is_addition:
                say("These pages get no tools until you set injection.ignore_no_transform = true.")
            elif survey.needs_no_transform_ignored:
                settings += f"\n{NO_TRANSFORM_TABLE}"
            _write(survey, output, config if is_extended else None, settings)
        say(_summary(survey, output))
    elif survey.pages:
        where = survey.pages[0][0] if len(survey.pages) == 1 else f"{len(survey.pages)} pages"
        advice = "; add --browser to find those that JavaScript builds" * (not browser)
        say(f"{where}: no forms found{advice}")
    if failures:
        raise SystemExit(FAILED)


def _write(survey: "Survey", file: Path | None, old: "Config | None", origin: str) -> None:
    from webmcp_proxy.authoring.scanning.writing import add_rules, create_config, new_config

    try:
        if file is None:
            click.echo(new_config(survey, origin).encode(), nl=False)
        elif old is None:
            create_config(file, new_config(survey, origin))
        elif survey.proposals:
            with config_errors_reported():
                add_rules(file, old, survey.proposals, origin)
    except OSError as error:
        fail(f"{file or 'stdout'}: cannot be written: {error.strerror}", BAD_USAGE)


def _summary(survey: "Survey", file: Path | None) -> str:
    found = f"{len(survey.sightings)} form(s) on {len(survey.pages)} page(s)"
    names = [*dict.fromkeys(proposal.name for proposal in survey.proposals)]
    if not names:
        return f"{found}, and no new rule."
    rules = f"{len(survey.proposals)} rule(s): {', '.join(names[:10])}{', ...' * (len(names) > 10)}"
    if file is None:
        return f"{found}. Proposed {rules}. Add -o {DEFAULT_CONFIG} to save them."
    option = "" if file == DEFAULT_CONFIG else f" -c {shlex.quote(str(file))}"
    steps = [f"webmcp-proxy {step}{option}" for step in ("dev", *_trial_call(survey))]
    return f"{found}. {file} gained {rules}.\nNext: " + "\n  or: ".join(steps)


def _trial_call(survey: "Survey") -> Iterator[str]:
    """A search, on a page that has it."""
    for proposal in survey.proposals:
        form = proposal.forms[0]
        if proposal.autosubmit and len(form.names) == 1 and all(form.names):
            renamed = {each.get("name"): each.get("as") for each in proposal.rule.get("params", ())}
            words = json.dumps({renamed.get(name) or name: "test" for name in form.names})
            yield shlex.join(["call", form.page, proposal.name, words, "--send"])
            return


def _page_json(survey: "Survey", name: str, forms: "list[Sighting]") -> dict[str, Any]:
    def form_json(form: "Sighting") -> dict[str, Any]:
        proposal = survey.proposal_for.get(form)
        return {
            "index": form.index,
            "kind": form.kind,
            "name": proposal.name if proposal else survey.name_without_rule(form),
            "selector": proposal.selector if proposal else survey.selector_on_its_page(form),
            "mode": "auto",
            "autosubmit": bool(proposal and proposal.autosubmit),
            "proposed": proposal is not None,
        }

    page = {"page": name, "forms": [form_json(form) for form in forms if form.index is not None]}
    formless = [form_json(form) for form in forms if form.index is None]
    return page | ({"formless": formless} if formless else {})
