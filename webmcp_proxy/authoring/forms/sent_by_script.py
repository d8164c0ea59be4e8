"""Whether a form's markup shows that a script sends it."""

import re

from webmcp_proxy.authoring.forms.markup_buttons import sending_button
from webmcp_proxy.authoring.forms.reading import Form

_SCRIPTED_ATTRIBUTE = re.compile(
    r"(data-)?(hx-(post|get|put)|ng-submit|ajax|remote$|wf-page-id)|(@|v-on:|x-on:|wire:|\(ng)submit"
)
_SCRIPTED_CLASS = re.compile(r"ajax|elementor-form|hs-form", re.I)  # These have no preset.
_CANCELS = re.compile(r"preventDefault|return\s*(false|!1)\s*;?\s*$")


def is_sent_by_script(form: Form) -> bool:
    tag, button = form.element, sending_button(form)
    return bool(
        tag.get("action").strip().lower().startswith("javascript:")
        or _CANCELS.search(tag.get("onsubmit")[-500:])
        or (form.preset and form.preset.sends_by_script)
        or _SCRIPTED_CLASS.search(tag.get("class"))
        or any(
            _SCRIPTED_ATTRIBUTE.match(name) and value != "false"
            for name, value in tag.attributes.items()
        )
        or (button and button not in form.submit_buttons and form.is_write())
        or (button and "use-ajax-submit" in button.get("class"))
    )
