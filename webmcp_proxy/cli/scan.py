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
    config_errors_reported,
    config_option,
    crawl_option,
    fail,
    json_option,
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
    "-o",
    "--output",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="Write the rules here. A file that exists only gains rules for forms that it lacks.",
)
@json_option
@config_option
@path_option
def scan(
    targets: tuple[str, ...],
    crawl: bool,
    output: Path | None,
    as_json: bool,
    config_file: Path | None,
    path: str | None,
) -> None:
    """Find a site's forms, and propose rules for them.

    TARGET is a URL, a file, a /path of the origin, or - for stdin. To start:

    \b
      webmcp-proxy scan https://example.com --crawl -o webmcp.toml
    """
    from webmcp_proxy.authoring.pages import Unavailable
    from webmcp_proxy.authoring.scanning.proposals import Survey
    from webmcp_proxy.authoring.scanning.writing import origin_text, refusal_lines
    from webmcp_proxy.authoring.stamped import StampedPage, stamped_pages
    from webmcp_proxy.authoring.targets import may_be_remote, read_targets
    from webmcp_proxy.config import parse_config

    is_extended = bool(output and output.is_file() and output.stat().st_size)
    covering = output if is_extended else config_file
    config = reaching = read_config(covering) if covering else parse_config("")
    # The default config says how to reach the origin, but its rules are no reason to keep quiet.
    if not config.origin and any(map(may_be_remote, targets)):
        reaching = read_config(config_file) if config_file or DEFAULT_CONFIG.exists() else config
    sites: list[str] = []
    failures: list[Unavailable] = []

    def pages() -> Iterator[StampedPage]:
        sources = read_targets(targets, reaching, path, say if crawl else None)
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
                sites.extend(filter(None, [page.source.context.origin]))
                yield page

    survey = Survey(config, pages())
    if as_json:
        print_json({"pages": [_page_json(survey, name, forms) for name, forms in survey.pages]})
    if survey.sightings:
        for line in refusal_lines(survey):
            say(f"No rule for the {line}.")
        if output or not as_json:
            # What is added to a config, by us or by hand, leaves its settings as they are.
            is_addition = (is_extended or not output) and config.model_fields_set
            origin = "" if is_addition else origin_text(next(iter(sites), None), reaching.origin)
            _write(survey, output, config if is_extended else None, origin)
        say(_summary(survey, output))
    elif survey.pages:
        where = survey.pages[0][0] if len(survey.pages) == 1 else f"{len(survey.pages)} pages"
        say(f"{where}: no forms found; check --browser finds those that JavaScript builds")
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
    names = [proposal.rule["name"] for proposal in survey.proposals]
    if not names:
        return f"{found}, and no new rule."
    rules = f"{len(names)} rule(s): {', '.join(names[:10])}{', ...' * (len(names) > 10)}"
    if file is None:
        return f"{found}. Proposed {rules}. Add -o {DEFAULT_CONFIG} to save them."
    option = "" if file == DEFAULT_CONFIG else f" -c {file}"
    steps = [f"webmcp-proxy {step}{option}" for step in ("dev", *_trial_call(survey))]
    return f"{found}. {file} gained {rules}.\nNext: " + "\n  or: ".join(steps)


def _trial_call(survey: "Survey") -> Iterator[str]:
    """A search, on a page that has it."""
    for proposal in survey.proposals:
        rule = proposal.rule
        if rule.get("autosubmit") and (
            names := [p["name"] for p in rule.get("params", ()) if "name" in p]
        ):
            form = proposal.forms[0]
            yield shlex.join(
                ["call", form.page, rule["name"], json.dumps({names[0]: "test"}), "--send"]
            )
            return


def _page_json(survey: "Survey", name: str, forms: "list[Sighting]") -> dict[str, Any]:
    def form_json(form: "Sighting") -> dict[str, Any]:
        proposal = survey.proposal_for.get(form)
        rule = proposal.rule if proposal else {}
        return {
            "index": form.index,
            "kind": form.kind,
            "name": rule.get("name") or survey.name_without_rule(form),
            "selector": rule.get("selector") or survey.selector_on_its_page(form),
            "mode": rule.get("mode") or ("script" if form.script_reasons else "attributes"),
            "autosubmit": rule.get("autosubmit", False),
            "proposed": proposal is not None,
        }

    return {"page": name, "forms": [form_json(form) for form in forms]}
