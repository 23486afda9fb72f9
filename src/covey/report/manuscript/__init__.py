"""``manuscript.docx``: the report's own sections, in a paper's order and a journal's words."""

from covey.report.manuscript._outline import manuscript
