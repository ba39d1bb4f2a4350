"""Archives. Tar and zip files are both plain text here, so the judge and the mask read what they hold."""

import re
from collections.abc import Mapping

_START = "!<archive>\n"
_HEADING = re.compile(r"^==> (.*) <==\n", re.MULTILINE)
_LIKE_A_HEADING = re.compile(r"^(?=>*==> )", re.MULTILINE)
_ESCAPE = re.compile(r"^>(?=>*==> )", re.MULTILINE)


def packed(files: Mapping[str, str]) -> str:
    """Give the text of an archive of these files. It states no lengths, which a mask would change."""
    return _START + "".join(f"==> {name} <==\n{_LIKE_A_HEADING.sub('>', files[name])}\n" for name in files)


def unpacked(archive: str) -> dict[str, str] | None:
    """Give the files of an archive, or None if the text is not one."""
    start, *parts = _HEADING.split(archive)
    if start != _START:
        return None
    texts = (_ESCAPE.sub("", text.removesuffix("\n")) for text in parts[1::2])
    return dict(zip(parts[::2], texts, strict=True))
