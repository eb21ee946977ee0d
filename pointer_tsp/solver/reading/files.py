"""A file goes one way: bytes, cells, roles of columns, stops. Its content tells the format."""

import os
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from pointer_tsp.formats import npy, tsplib
from pointer_tsp.formats.foreign import refuse_foreign
from pointer_tsp.formats.source import (
    STANDARD_INPUT,
    check_bytes,
    decode,
    name_of,
    open_binary,
    start_and_size,
)
from pointer_tsp.formats.tsplib_syntax import is_tsplib
from pointer_tsp.problem.distances import Metric
from pointer_tsp.problem.instance import Instance
from pointer_tsp.solver.reading import array, json_input, wkt, xml_maps
from pointer_tsp.solver.reading.benchmark_files import read_benchmark
from pointer_tsp.solver.reading.frame import is_frame, read_frame
from pointer_tsp.solver.reading.options import ReadOptions
from pointer_tsp.solver.reading.oversize import refuse_oversize
from pointer_tsp.solver.reading.sheet import Sheet
from pointer_tsp.solver.reading.tabular import read_sheet
from pointer_tsp.solver.task import Task
from pointer_tsp.support.errors import InputError
from pointer_tsp.support.messages import about


def read_source(source: Any, options: ReadOptions = ReadOptions()) -> Task:
    """Read a file, standard input ("-"), an array, a DataFrame or what JSON could hold.

    The instance's `account` says how it was read. An option that does not apply to it is refused.
    A table's constraints are still text here, as their values depend on which stop is the depot.
    """
    if not isinstance(source, str | os.PathLike):
        return Task.tour_of(_with_options(_from_object(source, options), options))
    with about(name_of(source)), open_binary(path := Path(source)) as file:
        found = _from_file(file, path, options)
        task = found if isinstance(found, Task) else Task.tour_of(found)
        instance = task.instance
        if str(path) != STANDARD_INPUT:  # bytes of the name that are not UTF-8 would spoil outputs
            instance = replace(instance, name=path.stem.encode(errors="replace").decode())
        return replace(task, instance=_with_options(instance, options))


def _from_object(source: Any, options: ReadOptions) -> Instance:
    if is_frame(source):
        return replace(read_frame(source, options), source=source.copy())
    if hasattr(source, "columns"):
        raise InputError("this table is not read: give a pandas DataFrame, or a list of dicts")
    if isinstance(source, dict):
        return json_input.read_document(source, options)
    if json_input.are_records(source):
        return replace(json_input.read_document(source, options), source=list(source))
    return array.from_array(source, options)


def _from_file(file: IO[bytes], path: Path, options: ReadOptions) -> Instance | Task:
    """A task, if the format has constraints of its own."""
    start, size = start_and_size(file, 4096)
    npy.refuse_pickle(path, start)
    if start.startswith(npy.NPY_MAGIC) or path.suffix.lower() == ".npy":
        return array.from_array(npy.read_npy(file, path), options)
    check_bytes(size)
    if start.startswith(npy.NPZ_MAGIC):
        return _from_archive(file, options)
    refuse_foreign(start)
    refuse_oversize(file, size, options)
    if xml_maps.START.match(start.decode("utf-8-sig", "ignore")) and not options.encoding:
        return xml_maps.read_map(file.read()).instance(options)  # which states its own
    text, dialect = decode(file.read(), options.encoding)
    if xml_maps.START.match(text):
        return xml_maps.read_map(text).instance(options)
    if json_input.START.match(text):
        return json_input.read_document(json_input.parse_json(text), options)
    if benchmark := read_benchmark(text, options):
        return benchmark
    if is_tsplib(text):
        kinds = ["matrix"] if options.matrix else []
        options.allow("a TSPLIB file, which names its metric", *kinds)
        return tsplib.read_tsplib(text, options.zeros)
    sheet = Sheet(wkt.as_lines(text).split("\n"))
    instance = read_sheet(sheet, options)
    separator = "" if path.suffix.lower() == ".tsv" else sheet.separator.strip(" ")
    mark = instance.dialect.decimal_mark
    return replace(instance, dialect=dialect._replace(separator=separator, decimal_mark=mark))


def _from_archive(file: IO[bytes], options: ReadOptions) -> Instance:
    """A workbook or a KMZ file. Any other archive is refused."""
    try:
        with zipfile.ZipFile(file) as archive:
            members = [name for name in archive.namelist() if not name.startswith("__MACOSX/")]
            check_bytes(sum(member.file_size for member in archive.infolist()))
            if len(maps := [member for member in members if member.lower().endswith(".kml")]) == 1:
                with archive.open(maps[0]) as kml:
                    refuse_oversize(kml, archive.getinfo(maps[0]).file_size, options)
                    return xml_maps.read_map(kml.read()).instance(options)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise InputError("the workbook or archive is cut off or damaged") from None
    if "xl/workbook.xml" in members:
        from pointer_tsp.solver.reading.workbook import read_workbook

        return read_workbook(file, options)
    if any(member.endswith(".npy") for member in members):
        raise InputError("this is an archive of arrays: evaluate a .npz with --test_data")
    if any(m in ("content.xml", "xl/workbook.bin") or m.endswith(".iwa") for m in members):
        raise InputError("this kind of workbook is not supported: save it as .xlsx or CSV")
    raise InputError("this is an archive: unpack it first")


def _with_options(instance: Instance, options: ReadOptions) -> Instance:
    if not options.matrix:  # or else a flag may be for the other file
        refuse_idle_flags([instance], options)
    if not options.metric:
        return instance
    if instance.metric != Metric.EUCLIDEAN or options.matrix:
        raise InputError("--metric applies only to a plane or space (--input_kind points)")
    return replace(instance, metric=Metric[options.metric.upper()])


def refuse_idle_flags(instances: Sequence[Instance], options: ReadOptions) -> None:
    """Each flag must apply to one of the inputs that were read."""
    reports = [instance.report for instance in instances]
    has_sheets = any(report.sheet is not None for report in reports)
    has_text = any(report.format not in ("workbook", "array", "DataFrame") for report in reports)
    has_costs = any("cost" in report.columns for report in reports)
    has_matrix = any(instance.metric == Metric.MATRIX for instance in instances)
    for flag, applies, what in (
        ("sheet", has_sheets, "a workbook"),
        ("hidden_rows", has_sheets, "a workbook"),
        ("encoding", has_text, "text"),
        ("cost", has_costs, "a table of pairs, or a routing server's reply"),
        ("zeros", has_matrix, "a matrix, or a table of pairs"),
    ):
        if getattr(options, flag) and not applies:
            raise InputError(f"--{flag} applies only to {what}")
