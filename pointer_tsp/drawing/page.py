"""A route as one web page: a map, the numbered stops, and their list beside it.

Bokeh draws the map. Its script is in the page, so only the map's tiles need a connection.
"""

from html import escape

import numpy as np
from bokeh.embed import components
from bokeh.models import ColumnDataSource, HoverTool, WheelZoomTool, WMTSTileSource
from bokeh.plotting import figure
from bokeh.resources import Resources

from pointer_tsp.drawing import palette
from pointer_tsp.drawing.layout import positions, web_mercator
from pointer_tsp.problem.solution import Solution
from pointer_tsp.support.messages import printable

TILES = "https://tile.openstreetmap.org/{Z}/{X}/{Y}.png"
CREDIT = '© <a href="https://www.openstreetmap.org/copyright">OpenStreetMap</a> contributors'
MAX_NUMBERED = 500  # stops; more numbers would hide the route
_STYLE = f"""
body {{ margin: 0; display: flex; height: 100vh; font: 14px system-ui, sans-serif }}
main {{ flex: 1; min-width: 0; min-height: 0 }} main > div {{ height: 100% }}
aside {{ color: {palette.INK}; width: 26em; overflow: auto; padding: 0 1em }}
h1 {{ font-size: 1.1em }}
table {{ border-collapse: collapse; width: 100% }} tr {{ border-top: 1px solid #dde3e8 }}
th, td {{ padding: .3em .4em; text-align: right }}
tr > :nth-child(2) {{ text-align: left; overflow-wrap: anywhere }}
@media (max-width: 50em) {{ body {{ flex-direction: column }} aside {{ width: auto; flex: 1 }} }}
"""


def format_page(solution: Solution, title: str) -> str:
    script, map_element = components(_map(solution))
    library = Resources("inline", components=["bokeh"]).render_js()
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>{escape(title)}</title><style>{_STYLE}</style>{library}</head>\n"
        f"<body><main>{map_element}</main>\n"
        f"<aside><h1>{escape(title)}</h1>{_list(solution)}</aside>{script}</body></html>\n"
    )


def _map(solution: Solution) -> figure:
    instance = solution.instance
    plot = figure(sizing_mode="stretch_both", match_aspect=True, tools="pan,reset", min_border=0)
    plot.add_tools(zoom := WheelZoomTool(zoom_on_axis=False))
    plot.toolbar.active_scroll, plot.toolbar.logo = zoom, None
    plot.axis.visible = plot.grid.visible = False
    order = np.append(solution.order, solution.order[:1]) if solution.closed else solution.order
    if instance.places is None:
        line = positions(instance)[order]
    else:
        line = web_mercator(instance.places)[order]
        plot.add_tile(WMTSTileSource(url=TILES, attribution=CREDIT, max_zoom=19))
    plot.line(*line.T, color=palette.TOUR, line_width=1 if instance.strokes else 3)
    stops = line[: instance.size]
    if instance.strokes:
        plot.segment(*stops[::2].T, *stops[1::2].T, color=palette.INK, line_width=3)
        stops = stops[::2]
    count, numbered = len(stops), len(stops) <= MAX_NUMBERED
    columns = {
        "x": stops[:, 0],
        "y": stops[:, 1],
        "number": [str(k + 1) for k in range(count)],
        "name": list(map(printable, solution.tour)),
        "colour": [palette.ACCENT] + [palette.TOUR] * (count - 1),
    }
    source = ColumnDataSource(columns, name="stops")
    dots = plot.scatter(
        source=source, size=22 if numbered else 5, fill_color="colour", line_color="white"
    )
    if numbered:
        plot.text(
            source=source,
            text="number",
            text_color="white",
            text_align="center",
            text_baseline="middle",
            text_font_size="11px",
        )
    plot.add_tools(HoverTool(renderers=[dots], tooltips="@number: @name", visible=False))
    return plot


def _list(solution: Solution) -> str:
    unit = f" ({solution.instance.unit})" if solution.instance.unit else ""
    rows = [f"<tr><th>#<th>stop<th>to the next{unit}<th>so far{unit}"]
    legs, via = solution.legs, solution.via
    for k, (name, leg, total) in enumerate(zip(solution.tour, legs, legs.cumsum(), strict=True)):
        text = f"{name}, then via {', '.join(map(str, via[k]))}" if via and via[k] else name
        rows.append(f"<tr><td>{k + 1}<td>{escape(printable(text))}<td>{leg:,.6g}<td>{total:,.6g}")
    return "<table>{}</table>".format("\n".join(rows))
