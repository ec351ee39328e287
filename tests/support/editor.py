"""The publish page over HTTP, sending each form as a browser would."""

import re
from html.parser import HTMLParser

TOKEN = "ghp_" + "Zk3v9QmT1xLw8RbN5cYp2HdJ7sGf4AeU6oKi"
"""Looks like a real credential."""


class Page(HTMLParser):
    """A page, and the fields of its publish form."""

    def __init__(self, visitor, response):
        super().__init__()
        self.visitor, self.status, self.location = visitor, response.status, response.headers.get("Location")
        self.fields, self.text, self._open = {}, "", None
        self.html = response.data.decode()
        self.feed(self.html.replace("\r\n", "\n"))
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        is_sent = given.get("type") not in ("file", "search", "radio", "checkbox") or "checked" in given
        if tag == "input" and is_sent:
            self.fields[given["name"]] = given["value"]
        elif tag == "option" and "selected" in given:
            self.fields[self._select] = given["value"]
        elif tag == "select":
            self._select = given["name"]
        self._open = given.get("name") if tag == "textarea" else None

    def handle_endtag(self, tag):
        self._open = None

    def handle_data(self, data):
        self.text += data
        if self._open:
            self.fields[self._open] = data.removeprefix("\n")

    def press(self, action, **entered):
        fields = self.fields | entered | {"action": action}
        fields = {k: v.replace("\n", "\r\n") if isinstance(v, str) else v for k, v in fields.items()}
        return Page(self.visitor, self.visitor.request("POST", "/-/publish", fields=fields))

    def replace(self, old, new, action="preview"):
        assert old in self.fields["text"]
        return self.press(action, text=self.fields["text"].replace(old, new))

    def send(self, *, replacing=False):
        answer = self.press("publish")
        if replacing:
            assert "replaces nearly all of its text" in answer.text
            answer = answer.confirm()
        assert answer.status == 303, answer.text
        return answer.location

    def confirm(self):
        return self.press("publish", _confirmed=re.search(r'name="_confirmed" value="(\w+)"', self.html)[1])

    @property
    def conflicts(self):
        return [name.removeprefix("own.") for name in self.fields if name.startswith("own.")]


def visit(visitor, query):
    return Page(visitor, visitor.get(f"/-/publish?{query}"))
