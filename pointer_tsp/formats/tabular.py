"""What a table holds. The flags say so first, then its headings, and only then its shape."""

from pointer_tsp.formats import checks, headings, matrix, pairs, table
from pointer_tsp.formats.columns import XYZ, kind_with
from pointer_tsp.formats.headings import GLOBE, PLANE
from pointer_tsp.formats.sheet import Sheet
from pointer_tsp.problem.instance import Instance
from pointer_tsp.support.errors import InputError


def read_sheet(sheet: Sheet, name: str, chosen: dict[str, str], kind: str, cost: str) -> Instance:
    kind = kind_with(chosen, kind)
    if sheet.first_data == len(sheet.head):
        sheet = sheet.with_hashes() or sheet
    checks.check_size(len(sheet.head))
    if kind == "matrix":
        return _as_matrix(sheet, name)
    if kind == "pairs":
        return pairs.read_pairs(sheet, name, chosen, cost)
    if kind != "auto" or chosen:
        return table.read_table(sheet, name, chosen, kind)

    squared, layout = _square(sheet)
    if layout and layout.named_both_ways and not _names_axes(squared, layout):
        return matrix.read_matrix(squared, layout, name)
    header = table.find_header(sheet, chosen)
    evident = layout is not None and matrix.is_evident(squared, layout)
    if pairs.names_pairs(header.cells):
        return pairs.read_pairs(sheet, name, chosen, cost)
    if headings.names_coordinates(header.cells, chosen):
        if evident and not _plainly_named(header.cells) and len(header.cells) > 3:
            raise InputError(
                "the headings may name coordinates, but the rows look like a matrix: "
                "give --input_kind matrix, or choose the coordinates with --columns"
            )
    elif layout and evident:
        return matrix.read_matrix(squared, layout, name, guessed=True)
    elif pairs.looks_like_pairs([row.cells for row in sheet.head[header.start :]]):
        raise InputError(
            "the first two columns look like pairs of stops: give --input_kind pairs, "
            "or choose coordinates with --columns"
        )
    else:
        matrix.refuse_near_miss(sheet)
    return table.read_table(sheet, name, chosen, kind)


def _square(sheet: Sheet) -> tuple[Sheet, matrix.Layout | None]:
    """The layout of a square of cells. A row that begins like a comment may complete it."""
    layout = matrix.find_layout(sheet)
    whole = layout and not layout.headings and (layout.named_both_ways or not layout.side)
    width = max(len(row.cells) for row in sheet.head)
    if not whole and sheet.line_count <= width + len(sheet.head) and (other := sheet.with_hashes()):
        completed = matrix.find_layout(other)
        if completed and matrix.is_evident(other, completed):
            return other, completed
    return sheet, layout


def _as_matrix(sheet: Sheet, name: str) -> Instance:
    sheet, layout = _square(sheet)
    if layout:
        return matrix.read_matrix(sheet, layout, name)
    matrix.refuse_near_miss(sheet)
    width = max(len(row.cells) for row in sheet.head)
    raise InputError(
        f"found {sheet.line_count} rows of up to {width} cells; wanted a square matrix"
    )


def _plainly_named(header: headings.Cells) -> bool:
    """Whether two headings are the names of coordinates, and do not just contain them."""
    header = [cell for cell in header if cell.casefold() not in ("north", "east")]  # or depots
    exact = any(headings.named_pair(header, roles, loosely=False) for roles in (PLANE, GLOBE))
    return exact or bool(headings.named_stroke(header))


def _names_axes(sheet: Sheet, layout: matrix.Layout) -> bool:
    """Whether what looks like a matrix is a table under `name,x,y` with cities called x and y."""
    header = sheet.head[layout.start - 1].cells
    corner = header[layout.left - 1 if layout.beside is None else layout.beside :][:1]
    axes = {k for role in (*XYZ, *GLOBE) for k in headings.named(layout.top, role, loosely=False)}
    all_axes = len(axes) == layout.size < len(header)
    return any(corner) and all_axes and _plainly_named(header)
