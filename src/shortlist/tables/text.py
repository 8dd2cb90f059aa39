"""The lines of a text file, in blocks of bounded size."""

from collections.abc import Iterator
from pathlib import Path

from shortlist.errors import InputError
from shortlist.tables import limits
from shortlist.tables.table import excerpt

_BLOCK_CHARACTERS = 2_000_000
_SAVE_AS_UTF8 = 'Save it as UTF-8 (in Excel, "CSV UTF-8" or xlsx).'


def text_blocks(path: Path) -> Iterator[str]:
    """Runs of whole lines, with every kind of line end as a line feed."""
    _check_line_count(path)
    lines_before = 0
    try:
        with path.open(encoding="utf-8-sig") as file:
            while block := file.read(_BLOCK_CHARACTERS):
                block += file.readline(limits.LINE_CHARACTERS + 1)
                if "\0" in block:
                    line = lines_before + block.count("\n", 0, block.index("\0")) + 1
                    raise InputError(
                        f"{path}, line {line} holds a NUL character, as binary and UTF-16 files do. " + _SAVE_AS_UTF8
                    )
                # Only the last line can be longer than a block.
                last_start = block.rfind("\n", 0, -1) + 1
                if len(block) - last_start > limits.LINE_CHARACTERS:
                    line = lines_before + block.count("\n", 0, last_start) + 1
                    raise InputError(f"{path}, line {line} is past the limit of {limits.LINE_CHARACTERS:,} characters.")
                lines_before += block.count("\n")
                yield block
    except UnicodeDecodeError as error:
        raise not_utf8(str(path), error) from None


def _check_line_count(path: Path) -> None:
    """Counting is far quicker than parsing, so an endless file is refused before it fills the memory."""
    if path.stat().st_size > limits.ROWS:
        with path.open("rb") as file:
            lines = sum(block.count(b"\n") for block in iter(lambda: file.read(limits.MIB), b""))
        limits.check_shape(str(path), lines - 1, 1)


def not_utf8(source: str, error: UnicodeDecodeError) -> InputError:
    nearby = error.object[max(error.start - 12, 0) : error.end + 12].decode(errors="replace")
    return InputError(
        f"{source} is not UTF-8 text, near {excerpt(nearby)}: it may be Windows-1252, UTF-16 or binary. "
        + _SAVE_AS_UTF8
    )
