"""Numbers in text, read in bulk."""

import re

import numpy as np


def numbers(text: bytes | str, dtype: type = float) -> np.ndarray:
    """All the numbers [N] of a text that holds nothing else. They may have decimal commas."""
    text = text.encode() if isinstance(text, str) else text
    if b"#" in text:  # as in -1.#IND, which is how Windows prints what is not a number
        text = re.sub(rb"[-+]?1[.,]#\w+", b"nan", text)
    pointed = re.sub(rb",(?!\S)", b" ", text).replace(b",", b".") if b"," in text else text
    try:
        return np.fromstring(pointed, dtype, sep=" ") if pointed and not pointed.isspace() else np.zeros(0, dtype)
    except ValueError:
        pattern = rb"(?<!\S)(?![-+]?(?:(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?|nan|inf),?(?!\S))\S{1,40}"
        word = re.search(pattern if dtype is float else rb"(?<!\S)(?![-+]?\d+(?!\S))\S{1,40}", text, re.IGNORECASE)
        shown = word[0].decode(errors="replace") if word else "a word"
        hint = ": commas may only be decimal points" if "," in shown else ""
        raise ValueError(f"{shown!r} stands where a number should{hint}") from None


def unix_lines(content: bytes) -> bytes:
    """A text file's bytes without a byte order mark, and with each line ended by a line feed."""
    if content.startswith((b"\xff\xfe", b"\xfe\xff")):
        content = content.decode("utf-16").encode()
    content = content.removeprefix(b"\xef\xbb\xbf").rstrip(b"\0\x1a")  # old tools pad the end
    return content.replace(b"\r\n", b"\n").replace(b"\r", b"\n") + b"\n"
