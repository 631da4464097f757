"""From a base URL, written with or without the API's own path, to the URLs that it may mean."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from yarl import URL

from evald.wire.dialects import Dialect

_VERSION = re.compile(r"/v\d\w*$")


def candidate_urls(
    base: URL, api_path: str, query: Mapping[str, str], dialect: Dialect, model: str
) -> list[URL]:
    """The likeliest first. All are on the host of `base`, and `query` belongs to `api_path`."""
    path = base.raw_path.rstrip("/").removesuffix(dialect.path)
    if api_path and not _VERSION.search(api_path) and not dialect.versioned_base:
        path = _VERSION.sub("", path)  # the address of the same server's OpenAI-compatible API
    completed = _completed(path, api_path)
    if _VERSION.search(path):
        roots = [path]
    elif path and dialect.versioned_base and completed == path + api_path and "{model}" not in api_path:
        roots = [path, completed, path + "/v1"]
    else:
        roots = [completed, *([path + "/v1"] if dialect.versioned_base else []), path]
    name = quote(model.removeprefix("models/"), safe="")
    return [
        base.with_path((root + dialect.path).replace("{model}", name), encoded=True)
        .with_query(query if root == completed else None)
        .update_query(base.query)
        for root in dict.fromkeys(roots)
    ]


def _completed(path: str, api_path: str) -> str:
    """`path` and whatever part of `api_path` it does not already end with."""
    parts = api_path.split("/")
    for end in range(len(parts), 1, -1):
        given = re.escape("/".join(parts[:end])).replace(re.escape("{model}"), "[^/]+")
        if re.search(given + "$", path):
            return "/".join([path, *parts[end:]])
    return path + api_path
