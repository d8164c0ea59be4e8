import json
import shlex
from collections.abc import Iterator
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
    "--browser/--no-browser",
    default=None,
    help="Insist on Chromium, also for a saved page's scripts, or do without it. "
    "By default it is used if it is installed.",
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
    browser: bool | None,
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
    from webmcp_proxy.authoring.scanning.scan import Scan
    from webmcp_proxy.authoring.scanning.writing import refusal_lines
    from webmcp_proxy.authoring.targets import may_be_remote
    from webmcp_proxy.config import parse_config

    is_extended = bool(output and output.is_file() and output.stat().st_size)
    covering = output if is_extended else config_file
    config = reaching = (
        read_config(covering, origin) if covering else parse_config("", origin=origin)
    )
    # The default config says how to reach the origin, but its rules are no reason to keep quiet.
    if not config.origin and any(map(may_be_remote, targets)):
        reaching = read_config(config_file) if config_file or DEFAULT_CONFIG.exists() else config
    run = Scan(config, reaching, cookie, say)
    with browser_errors_reported():
        survey = run.survey(targets, path, crawl=crawl, browser=browser)
    if as_json:
        print_json({"pages": [_page_json(survey, name, forms) for name, forms in survey.pages]})
    if survey.sightings:
        for line in refusal_lines(survey):
            say(f"No rule for the {line}.")
        if built := survey.built_by_script:
            more = f" and {len(built) - 1} more page(s)" if len(built) > 1 else ""
            say(f"JavaScript seems to build {built[0]}{more}; add --browser to see all forms.")
        if cookie and all(each.rule.get("page") != "" for each in survey.proposals):
            say("No new form needed the login. If one should, the cookie may have expired.")
        if output or not as_json:
            # What is added to a config, by us or by hand, leaves its settings as they are.
            is_addition = covering and (is_extended or not output) and config.model_fields_set
            if is_addition and run.has_met_no_transform:
                say("These pages get no tools until you set injection.ignore_no_transform = true.")
            settings = "" if is_addition else run.settings()
            _write(survey, output, config if is_extended else None, settings)
        say(_summary(survey, output))
    elif survey.pages:
        where = survey.pages[0][0] if len(survey.pages) == 1 else f"{len(survey.pages)} pages"
        advice = "" if run.has_built else "; add --browser to find those that JavaScript builds"
        say(f"{where}: no forms found{advice}")
    if run.has_failed:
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
    shown = [*names[:10], "..."] if len(names) > 10 else names
    rules = f"{len(survey.proposals)} rule(s): {', '.join(shown)}"
    if file is None:
        return f"{found}. Proposed {rules}. Add -o {DEFAULT_CONFIG} to save them."
    option = "" if file == DEFAULT_CONFIG else f" -c {shlex.quote(str(file))}"
    steps = [f"webmcp-proxy {step}{option}" for step in ("dev", *_trial_call(survey))]
    return f"{found}. {file} gained {rules}.\nNext: " + "\n  or: ".join(steps)


def _trial_call(survey: "Survey") -> Iterator[str]:
    """The arguments that call a search on a page that has it, if there is one."""
    for proposal in survey.proposals:
        form = proposal.forms[0]
        if (
            form.purpose == "search"
            and proposal.autosubmit
            and len(form.names) == 1
            and all(form.names)
        ):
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
