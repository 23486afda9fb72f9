"""Headings, paragraphs, tables and figures, as a Word document."""

import io
import re
import zipfile
from collections.abc import Callable
from string import ascii_uppercase
from typing import Any

import docx
import numpy as np
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor

from covey.charts import Chart, chart_file, writable
from covey.report._contents import Cell, Table

AUTHOR = "Author"
_FONT = "Times New Roman"
_TEXT_WIDTH = Cm(16.6)
_TABLE_SIZE, _PADDING = Pt(9), Pt(3)
# The widths of characters in ems, where they are far from a half.
_EMS = dict.fromkeys(" \u00a0.,:;()-fijlrt", 0.3) | dict.fromkeys(ascii_uppercase + "mw%", 0.75)
_SIZES = {"Normal": 11, "Title": 17, "Heading 1": 14, "Heading 2": 12, "Caption": 10}
# More columns than this have no room for an interval beside its estimate.
_ROOMY = 6


class WordFile:
    """Every text passes through `worded`."""

    def __init__(self, worded: Callable[[str], str]) -> None:
        self._worded = lambda text: writable(worded(text))
        self._document: Any = docx.Document()
        properties, page = self._document.core_properties, self._document.sections[0]
        properties.author = properties.comments = ""
        page.page_width, page.page_height = Cm(21), Cm(29.7)
        page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Cm(2.2)
        for name, size in _SIZES.items():
            style = self._document.styles[name]
            style.element.get_or_add_rPr().clear()  # of the theme's fonts and colours
            style.font.name, style.font.size = _FONT, Pt(size)
            style.font.bold, style.font.color.rgb = (
                name not in ("Normal", "Caption"),
                RGBColor(0, 0, 0),
            )
        self._small = self._document.styles.add_style("Table text", 1)
        self._small.font.name, self._small.font.size = _FONT, _TABLE_SIZE
        self._small.paragraph_format.space_before = self._small.paragraph_format.space_after = Pt(
            1.5
        )
        self._small.paragraph_format.line_spacing = 1
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer._p.append(_element("fldSimple", instr="PAGE"))

    def heading(self, text: str, level: int, *, on_new_page: bool = False) -> None:
        heading = self._document.add_heading(self._worded(text), level)
        heading.paragraph_format.page_break_before = on_new_page

    def paragraph(self, text: str) -> None:
        self._document.add_paragraph(self._worded(text))

    def reference(self, text: str) -> None:
        """As it was published."""
        layout = self._document.add_paragraph(text).paragraph_format
        layout.left_indent, layout.first_line_indent, layout.space_after = Cm(0.8), Cm(-0.8), Pt(3)

    def for_author(self, text: str) -> None:
        paragraph = self._document.add_paragraph()
        paragraph.paragraph_format.space_after = Pt(3)
        paragraph.add_run(f"[{self._worded(text)}]").font.highlight_color = WD_COLOR_INDEX.YELLOW

    def table(self, table: Table, number: str) -> None:
        self._caption(number, table.title).paragraph_format.keep_with_next = True
        joint = " " if len(table.header) <= _ROOMY else "\n"
        texts = [list(map(self._worded, table.header))]
        texts += [[self._cell_text(cell, joint) for cell in row] for row in table.cells]
        grid = self._document.add_table(0, len(table.header))
        grid.autofit = False
        for column, width in zip(grid.columns, _widths(texts), strict=True):
            column.width = width
        _rule(grid._tbl.tblPr, "tblBorders", "top", "bottom")
        padding = _element("tblCellMar")
        padding.extend(_element(at, w=str(_PADDING.twips), type="dxa") for at in ("left", "right"))
        grid._tbl.tblPr.insert_element_before(padding, "w:tblLook")
        for line, row in enumerate(texts):
            added = grid.add_row()
            marks = added._tr.get_or_add_trPr()
            marks.extend([_element("cantSplit"), *[_element("tblHeader")] * (line == 0)])
            for at, (cell, text) in enumerate(zip(added.cells, row, strict=True)):
                paragraph = cell.paragraphs[0]
                paragraph._p.style = self._small.style_id
                run = paragraph.add_run(text)
                if line == 0:
                    run.bold = True
                    _rule(cell._tc.get_or_add_tcPr(), "tcBorders", "bottom")
                if text.startswith(f"{AUTHOR}:"):
                    run.font.highlight_color = WD_COLOR_INDEX.YELLOW
                if at >= table.n_text_columns:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
                if len(texts) <= 25 or line == 0:
                    paragraph.paragraph_format.keep_with_next = True
        note = self._document.add_paragraph(self._worded(table.note), self._small)
        note.paragraph_format.space_after = Pt(12)

    def figure(self, chart: Chart, number: str) -> None:
        paragraph = self._document.add_paragraph()
        paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
        paragraph.paragraph_format.keep_with_next = True
        content = chart_file(chart.reworded(self._worded), "png")
        picture = paragraph.add_run().add_picture(io.BytesIO(content))
        shrink = min(_TEXT_WIDTH / picture.width, Cm(21) / picture.height, 1)
        picture.width, picture.height = int(picture.width * shrink), int(picture.height * shrink)
        picture._inline.docPr.set("descr", self._worded(chart.alternative))
        self._caption(number, chart.title, chart.caption)

    def as_bytes(self) -> bytes:
        """The same study gives the same bytes, as no part bears the time."""
        self._document.save(saved := io.BytesIO())
        with zipfile.ZipFile(saved) as dated, zipfile.ZipFile(file := io.BytesIO(), "w") as undated:
            for name in dated.namelist():
                packing = zipfile.ZIP_STORED if name.endswith(".png") else zipfile.ZIP_DEFLATED
                undated.writestr(zipfile.ZipInfo(name), dated.read(name), packing)
        return file.getvalue()

    def _caption(self, number: str, title: str, more: str = "") -> Any:
        paragraph = self._document.add_paragraph(style="Caption")
        paragraph.add_run(f"{number}. " * bool(number) + f"{self._worded(title)}.").bold = True
        paragraph.add_run(f" {self._worded(more)}".rstrip())
        return paragraph

    def _cell_text(self, cell: Cell, joint: str) -> str:
        below = self._worded(cell.below)
        if cell.values:  # an interval is one word, which no line breaks
            below = below.replace(" to ", ", " if joint == "\n" else " to ").replace(" ", "\u00a0")
        return self._worded(cell.text) + f"{joint}({below})" * bool(below)


def _widths(texts: list[list[str]]) -> list[int]:
    """Each column gets room for its longest word, and the rest goes where the lines are long."""
    columns = list(zip(*texts, strict=True))
    words = np.array([_widest(re.split("[ \n]", " ".join(own)), 10) for own in columns])
    lines = np.array([_widest("\n".join(own[1:]).split("\n"), 24) for own in columns])
    least = 1.08 * words + 2 * _PADDING  # headings are bold
    wanted = (lines + 2 * _PADDING - least).clip(0) + _TABLE_SIZE / 2
    widths = least + max(_TEXT_WIDTH - least.sum(), 0) * wanted / wanted.sum()
    return (widths * _TEXT_WIDTH / widths.sum()).astype(int).tolist()


def _widest(texts: list[str], most_ems: float) -> float:
    ems = (sum(_EMS.get(character, 0.5) for character in text) for text in texts)
    return _TABLE_SIZE * min(max(ems), most_ems)


def _element(tag: str, **attributes: str) -> Any:
    return OxmlElement(f"w:{tag}", {qn(f"w:{key}"): value for key, value in attributes.items()})


def _rule(properties: Any, tag: str, *sides: str) -> None:
    """Word is strict about order: borders come before the layout and the look."""
    borders = _element(tag)
    borders.extend(_element(side, val="single", sz="6", color="000000") for side in sides)
    properties.insert_element_before(borders, "w:tblLayout", "w:tblLook")
