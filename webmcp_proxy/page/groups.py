"""Radio and checkbox groups, and the fieldset from which Chromium reads their description."""

from collections import Counter
from dataclasses import dataclass

from webmcp_proxy.page.parse.document import Document, Element

CHOICE_TYPES = ("radio", "checkbox")


@dataclass(frozen=True, slots=True, eq=False)
class Group:
    name: str
    members: list[Element]
    fieldset: Element | None  # The nearest that holds every member, and not the form itself.


class Groups:
    """All of a document's groups, since two forms can share a fieldset."""

    def __init__(self, document: Document) -> None:
        self._document = document
        self._enclosing: dict[int, Element | None] = {}
        self.of_form = {form: self._groups_of(form) for form in document.forms}
        self._served = Counter(group.fieldset for each in self.of_form.values() for group in each)

    def is_shared(self, fieldset: Element) -> bool:
        return self._served[fieldset] > 1

    def _groups_of(self, form: Element) -> list[Group]:
        by_name: dict[str, list[Element]] = {}
        for control in form.controls:
            if control.input_type in CHOICE_TYPES and not control.is_disabled:
                by_name.setdefault(control.get("name").strip(), []).append(control)
        return [
            Group(name, members, self._common_fieldset(members, form))
            for name, members in by_name.items()
            if name and len(members) > 1
        ]

    def _common_fieldset(self, members: list[Element], form: Element) -> Element | None:
        # All climb in step until they meet, so that unclosed fieldsets further out cost nothing.
        climbers = list({self._container(member) for member in members})
        needed, reached = len(climbers), Counter[Element]()
        while any(climbers):
            for container in filter(None, climbers):
                reached[container] += 1
                if reached[container] == needed and container is form:
                    return None
                if reached[container] == needed and container.tag == "fieldset":
                    return container
            climbers = [self._container(each) for each in climbers if each]
        return None

    def _container(self, element: Element) -> Element | None:
        """The nearest fieldset or form around an element."""
        passed = []
        found = None
        node = element.node.parent
        while node is not None:
            if node.mem_id in self._enclosing:
                found = self._enclosing[node.mem_id]
                break
            if node.tag in ("fieldset", "form") and (found := self._document.element(node)):
                break
            passed.append(node.mem_id)
            node = node.parent
        self._enclosing.update(dict.fromkeys(passed, found))
        return found
