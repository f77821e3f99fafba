"""Small phrases that the readers' messages share."""

from collections.abc import Iterable

from bothwrong.errors import some_of

_LONGEST = 60


def quoted(value: object) -> str:
    text = str(value)
    return f"'{text if len(text) <= _LONGEST else text[: _LONGEST - 1] + '…'}'"


def listed(values: Iterable[object], most: int = 12) -> str:
    return some_of(map(quoted, values), most)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def phrase(template: str, count: int) -> str:
    """ "row{s} above the header" is counted. A phrase with no plural stands as it is."""
    if "{s}" not in template and "{ies}" not in template:
        return template
    plural, ies = ("", "y") if count == 1 else ("s", "ies")
    return f"{count:,} {template.replace('{s}', plural).replace('{ies}', ies)}"
