"""An instance in JSON: GeoJSON, a routing server's table, an array, or a list of records."""

import csv
import io
import json
import re
from dataclasses import replace
from typing import Any

from pointer_tsp.formats import array, geojson, routing
from pointer_tsp.formats.map_points import from_map_points
from pointer_tsp.formats.sheet import Sheet
from pointer_tsp.formats.source import as_cell, listed, quoted
from pointer_tsp.formats.tabular import read_sheet
from pointer_tsp.problem.instance import Instance
from pointer_tsp.support.errors import InputError

# Also after a line that JSON does not allow, so that the message names that line.
_START = re.compile(r'\s*(?:(?:```|//).*\s*)?(\{\s*["}]|\[\s*[\[{\]])')


def is_json(text: str) -> bool:
    return bool(_START.match(text))


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not valid JSON: {error}") from None


def read_json(text: str, name: str, chosen: dict[str, str], kind: str, cost: str) -> Instance:
    document = parse_json(text)
    if isinstance(document, list) and document and all(isinstance(r, dict) for r in document):
        if not all(record.get("type") == "Feature" for record in document):
            return _in_json(read_sheet(_sheet_of(document), name, chosen, kind, cost))
        document = {"type": "FeatureCollection", "features": document}
    if isinstance(document, dict) and document.get("type") in geojson.TYPES:
        return from_map_points(geojson.read_features(document), name, chosen, kind)
    if chosen:
        raise InputError("--columns applies to tables, not to this JSON")
    if isinstance(document, list):
        return _in_json(array.from_array(document, kind, name))
    if routing.costs_in(document):
        return routing.read_reply(document, name, kind, cost)
    if "tour" in document:
        raise InputError("this is a result, not an instance; score its tour with --tour")
    if said := document.get("message") or document.get("error"):
        raise InputError(f"this is a server's report of an error: {quoted(as_cell(said))}")
    keys = f"the keys {listed(list(document))}" if document else "no keys"
    raise InputError(
        f"found JSON with {keys}; wanted GeoJSON, a table of 'durations' or 'distances', or a list"
    )


def _sheet_of(records: list[dict[str, Any]]) -> Sheet:
    keys = list(dict.fromkeys(key for record in records for key in record))
    if len(keys) > 1000:
        raise InputError(f"the records have {len(keys):,} different keys; the limit is 1,000")
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(map(as_cell, keys))
    writer.writerows([as_cell(record.get(key)) for key in keys] for record in records)
    return Sheet(text.getvalue(), "\t")


def _in_json(instance: Instance) -> Instance:
    assert instance.account
    return replace(instance, account=replace(instance.account, format="JSON"))
