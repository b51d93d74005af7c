"""Our own format. A record is an object of its dataclass fields, less those that have their default."""

import fastfuzzy
from fastfuzzy.inference.shapes import Record

FORMAT = "fastfuzzy"
VERSION = 1

KINDS: dict[str, type[Record]] = {
    name: kind
    for name, kind in list(vars(fastfuzzy).items())
    if isinstance(kind, type) and issubclass(kind, Record)
}
