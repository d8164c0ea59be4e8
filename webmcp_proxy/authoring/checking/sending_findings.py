"""What is wrong with the way that a form's tool sends it."""

import re

from webmcp_proxy import urls
from webmcp_proxy.authoring.checking import fixes
from webmcp_proxy.authoring.checking.form_checks import FormChecks, quoted
from webmcp_proxy.authoring.checking.rule_findings import own_submit
from webmcp_proxy.authoring.forms import vocabulary as words
from webmcp_proxy.authoring.forms.controls import name_of, type_of
from webmcp_proxy.authoring.forms.reading import caption
from webmcp_proxy.authoring.forms.sent_by_script import is_sent_by_script
from webmcp_proxy.config import FormRule
from webmcp_proxy.config.presets import load_preset
from webmcp_proxy.config.selectors import list_parts, value_tests
from webmcp_proxy.findings import Severity
from webmcp_proxy.page.parse.document import Element
from webmcp_proxy.page.parse.marking import MARKER
from webmcp_proxy.words import plain

_NOT_A_POST = ':not([method="post" i])'
_SENDS = re.compile(r"submit\s*\(|__doPostBack|location", re.IGNORECASE)


class SendingChecks(FormChecks):
    def run(self) -> None:
        if self.tool.mode == "draft":
            return
        button = self._check_submit()
        if self.is_attribute_tool:
            self._check_first_button()
        elif self.tool.mode == "script" and not (self.rule and self.rule.submit):
            self._check_has_button()
        if self.tool.autosubmit:
            self._check_autosubmit(button)
        if self.tool.mode != "auto":
            self._check_files()
        is_scripted = is_sent_by_script(self.form)
        if self.is_attribute_tool:
            self._check_page_scripts(is_scripted)
        if not is_scripted:
            self._check_destination(button)

    @property
    def _no_autosubmit(self) -> fixes.Fix:
        if self.rule is None or "toolautosubmit" in self.form.element.attributes:
            return ()
        return fixes.set_key(self.rule, "autosubmit", False)

    def _check_submit(self) -> Element | None:
        """Gives the button that the rule's `submit` names, if it is a control."""
        rule, document = self.rule, self.page.document
        if not rule or rule.next or not (submit := own_submit(rule)):
            return None
        owned = [control for control in self.form.controls if control in document.select(submit)]
        # A dialog's buttons often lie beside its form.
        nodes = self.form.element.node.css(submit) or document.tree.css(submit)
        matches: list[Element | None] = [*owned]
        matches = matches or [e for e in map(document.element, nodes) if not (e and e.owner)]
        fix = fixes.unset_key(rule, "submit")
        if not matches:
            message = (
                "submit matches nothing in the form, so every call fails; it takes a CSS selector, "
                'as in submit = "#send", not the words on the button'
            )
            self.report("submit-no-match", "error", message, fix, selector=submit)
        elif len(matches) > 1:
            message = f"submit matches {len(matches)} elements, and the first is used; narrow it"
            self.report("submit-matches-many", "warning", message, fix, selector=submit)
        return matches[0] if matches else None

    def _check_first_button(self) -> None:
        """Chromium always presses the first submit button."""
        buttons = self.form.submit_buttons
        if not buttons and not self.tool.autosubmit:
            # A script may yet enable a disabled one.
            has_disabled = any(c.is_disabled and type_of(c) == "button" for c in self.form.controls)
            message = (
                f"the form has no enabled submit button, so a call cannot send it; {self.use_auto}"
            )
            self.report(
                "no-submit-button", "warning" if has_disabled else "error", message, self.to_auto
            )
        senders = self.explanation.candidates if self.explanation else ()
        if len(buttons) > 1 and senders and not any(each.is_first_submit for each in senders):
            said = caption(buttons[0]) or buttons[0].get("name")
            message = f'a call presses the first submit button, "{said[:80]}"; {self.use_auto}'
            severity: Severity = "error" if words.DESTROYS.search(plain(said)) else "warning"
            self.report("misleading-button", severity, message, self.to_auto, button=said)

    def _check_has_button(self) -> None:
        if self.explanation and not self.explanation.candidates and not self.tool.autosubmit:
            message = (
                "the form has no button for the person to press; set submit to a CSS selector "
                'for it, as in submit = "#send"'
            )
            self.report("no-submit-button", "warning", message)

    def _check_autosubmit(self, button: Element | None) -> None:
        rule = self.rule
        if rule and rule.preset and load_preset(rule.preset).kind == "cart":
            return  # Nothing is bought by filling a cart.
        if self._shows_a_write(button):
            if not (rule and rule.read_only):
                message = (
                    "the agent can send this form with nobody's click, and it is no plain search; "
                    "remove autosubmit"
                )
                if not self.is_attribute_tool:
                    message += ", or set read_only = true if it changes nothing"
                self.report("autosubmit-on-write", "warning", message, self._no_autosubmit)
        elif rule and not rule.preset and self._could_take_a_post(rule):
            message = (
                f"{rule.selector} would also match a form that posts, as behind a login, and the "
                f"agent could send that with nobody's click; add {_NOT_A_POST} to it"
            )
            selector = ", ".join(part + _NOT_A_POST for part in list_parts(rule.selector))
            fix = fixes.set_key(rule, "selector", selector)
            self.report("search-may-write", "warning", message, fix, selector=rule.selector)

    def _shows_a_write(self, button: Element | None) -> bool:
        """A GET proves nothing: a script may send it, or the site may act on it."""
        form = self.form
        if form.is_write(button) or form.takes_a_message:
            return True
        if form.is_plainly_a_search:
            return False
        if self.explanation and self.explanation.button:
            said = self.explanation.button.text
        else:
            said = caption(button) if (button := button or next(iter(form.buttons), None)) else ""
        return any(each.search(plain(said)) for each in (words.WRITES, words.DESTROYS))

    def _could_take_a_post(self, rule: FormRule) -> bool:
        """True for a search whose selector would still match it, were its method POST."""
        element = self.form.element
        if not (rule.read_only or self.form.is_plainly_a_search):
            return False
        marks = (word for name, _, word in value_tests(rule.selector) if name != "name")
        if element.tag != "form" or any("search" in word.lower() for word in marks):
            return False  # No site gives the id or role of its search to a form that writes.
        copy = self.page.document.tree.clone()
        tag = f'form[{MARKER}="{element.start}"]'
        for form in copy.css(tag):
            form.attrs["method"] = "post"
        return copy.css_matches(f"{tag}:is({rule.selector})")

    def _check_files(self) -> None:
        if names := list(map(name_of, self.form.required_files)):
            needs = f"{quoted(names)} needs a file, which an agent cannot give, so"
            if self.tool.autosubmit:
                message = f"{needs} every call fails; remove autosubmit"
                fix = self._no_autosubmit and self._no_autosubmit + self.to_auto
                self.report("required-file", "error", message, fix, fields=names)
            else:
                message = f"{needs} the person must attach it; say so in the description"
                self.report("required-file", "warning", message, self.to_auto, fields=names)

    def _check_page_scripts(self, is_scripted: bool) -> None:
        if is_scripted:
            message = (
                "the page seems to send this form by script, so unless it calls respondWith the "
                f"agent gets an error although the form was sent; {self.use_auto}"
            )
            self.report("submits-by-script", "warning", message, self.to_auto)
        controls = (field.control for field in self.form.fields)
        names = [
            name_of(c) for c in controls if _SENDS.search(c.get("onchange") + c.get("oninput"))
        ]
        if names and not self.tool.autosubmit:
            message = (
                f"filling {quoted(names)} sends the form without the person's click; "
                f"{self.use_auto}"
            )
            self.report("submits-on-change", "warning", message, self.to_auto, fields=names)

    def _check_destination(self, button: Element | None) -> None:
        action = self.form.sent_with("action", button)
        site = urls.hostname_of(self.page.source.context.origin or "")
        is_own = urls.name_of(action) in self.page.config.site_names
        host = "" if is_own else urls.hostname_of(action)
        if self.form.sent_with("target", button).lower() == "_blank":
            elsewhere = "opens a new window"
        elif host and site and host != site:
            elsewhere = f"is sent to {host}"
        else:
            return
        message = f"the form {elsewhere}, so the agent gets no result; say so in the description"
        self.report("result-out-of-reach", "info", message)
