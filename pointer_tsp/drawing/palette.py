"""The colours that plots and animations share."""

INK = "#22303c"
TOUR = "#2a7ab9"
ACCENT = "#e8590c"
UNVISITED = "#9aa5b1"
