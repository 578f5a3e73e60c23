"""Most folders are compiled as one unit each. There, a private function of one file would silently hide or overload
one of the same name that another file calls."""

import re

from conftest import ROOT

TOPS = "app", "core/fields", "core/registration", "io"
SOURCES = {path: path.read_text() for top in TOPS for path in (ROOT / top).rglob("*.cpp")}


def private_functions(code):
    private = "".join(re.findall(r"^namespace \{$(.*?)^\}  // namespace$", code, re.M | re.S))
    return set(re.findall(r"^[\w\[][^\n(=]* (\w+)\(", private, re.M))


def calls(code, name):
    """Members and lambdas of that name are found before any function."""
    has_own = re.search(rf"\b{name} = \[|^  +(?!return)[\w:<>&]+ {name}\(.*\{{", code, re.M)
    return not has_own and re.search(rf"(?<![\w.>:]){name}\(", code)


def test_no_file_calls_a_name_that_is_private_to_its_neighbour():
    private = [(path, name) for path, code in SOURCES.items() for name in private_functions(code)]
    assert len(private) > 100
    clashes = [
        f"{name}: {path.name} and {other.relative_to(ROOT)}"
        for path, name in private
        for other, code in SOURCES.items()
        if other.parent == path.parent and other != path and calls(code, name)
    ]
    assert not clashes, "\n".join(clashes)
