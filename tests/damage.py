"""Hypothesis strategies that damage a file, and forms in which people save text."""

import json

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from gnpkit import InputError

quickly = settings(
    max_examples=120, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
ODD_VALUES = [-1, 0, 1, 2, 7, 99, 2**15, 2**31, 2**64, 10**400, 0.5, -1e308, float("nan"), float("inf")]
ODD_VALUES += [None, True, "", "x", "\ud800", [], [[]], [0], [-1, 5], {}]

AS_SAVED = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "trailing spaces": lambda text: text.replace("\n", "  \t\n"),
    "no final newline": lambda text: text.rstrip("\n"),
    "blank lines around": lambda text: f"\n\n{text}\n\n",
    "all at once": lambda text: "\ufeff" + text.replace("\n", " \r\n").rstrip(),
}


@st.composite
def damaged_bytes(draw, content):
    """Cut short, or with a stretch that is lost, repeated or overwritten."""
    first = draw(st.integers(0, len(content) - 1))
    last = draw(st.integers(first + 1, first + 8) | st.integers(first + 1, len(content)))
    punctuation = st.text('0123456789-,.:;"[]{}=#$@e\n ', max_size=4).map(str.encode)
    middle = draw(st.just(2 * content[first:last]) | st.binary(max_size=4) | punctuation)
    return content[:first] + middle + content[last:]


def places_in(value):
    """Every container in a JSON value, with each of its keys."""
    keys = value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ()
    for key in keys:
        yield value, key
        yield from places_in(value[key])


@st.composite
def edited_json(draw, text):
    """Still JSON, with one value replaced, removed or repeated."""
    document = json.loads(text)
    places = list(places_in(document))
    container, key = places[draw(st.randoms(use_true_random=False)).randrange(len(places))]
    edit = draw(st.sampled_from(["replace", "replace", "replace", "remove", "repeat"]))
    if edit == "remove":
        del container[key]
    elif edit == "repeat" and isinstance(container, list):
        container.append(container[key])
    else:
        container[key] = draw(st.sampled_from(ODD_VALUES))
    return json.dumps(document).encode()


def read_or_refused(read, path, content):
    """What `read` makes of the content, or None if it is refused in one line that names the file."""
    path.write_bytes(content)
    try:
        return read(path)
    except InputError as error:
        assert path.name in str(error) and "\n" not in str(error) and len(str(error)) < 600, error
    return None
