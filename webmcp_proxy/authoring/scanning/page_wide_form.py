"""A form that is wrapped around a whole page, as in ASP.NET."""

from webmcp_proxy.authoring.forms.markup_buttons import is_side_button
from webmcp_proxy.authoring.forms.reading import Form
from webmcp_proxy.page.parse.document import Element


def main_part(form: Form) -> Form | None:
    """The longest run of fields that ends in a button. None for an ordinary form."""
    is_the_page = any(control.get("name") == "__VIEWSTATE" for control in form.hidden)
    if len(form.buttons) < 2 or not (is_the_page or form.element.node.css_first("nav, main")):
        return None
    fields, buttons = {field.control for field in form.fields}, set(form.buttons)
    runs: list[list[Element]] = [[]]
    for control in form.controls:
        if control in fields:
            runs[-1].append(control)
        elif runs[-1] and control in buttons and not is_side_button(control):
            runs[-1].append(control)
            runs.append([])
    return Form(form.element, form.index, max(runs[:-1], key=len)) if len(runs) > 1 else None
