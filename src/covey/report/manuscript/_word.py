"""Headings, paragraphs, tables and figures, as a Word document."""

import io
import re
import zipfile
from collections.abc import Callable
from string import ascii_uppercase
from typing import Any

import docx
import numpy as np
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_COLOR_INDEX
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Emu, Pt, RGBColor

from covey.charts import Chart, chart_file, writable
from covey.report._contents import Cell, Table

AUTHOR = "Author"
_FONT = "Times New Roman"
_TEXT_WIDTH = Cm(16.6)
_TABLE_STYLE, _TABLE_SIZE, _PADDING = "Table text", Pt(9), Pt(3)
# The widths of characters in ems, where they are far from a half.
_EMS = dict.fromkeys(" \u00a0.,:;()-fijlrt", 0.3) | dict.fromkeys(ascii_uppercase + "mw%", 0.75)
_SIZES = {"Normal": 11, "Title": 17, "Heading 1": 14, "Heading 2": 12, "Caption": 10}
# More columns than this have no room for an interval beside its estimate.
_ROOMY = 6
_MOST_ON_ONE_PAGE = 25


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
            style.font.bold = name not in ("Normal", "Caption")
            style.font.color.rgb = RGBColor(0, 0, 0)
        small = self._document.styles.add_style(_TABLE_STYLE, WD_STYLE_TYPE.PARAGRAPH)
        small.font.name, small.font.size = _FONT, _TABLE_SIZE
        spacing = small.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(1.5), Pt(1.5), 1
        footer = page.footer.paragraphs[0]
        footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
        footer._p.append(_element("fldSimple", instr="PAGE"))

    def heading(self, text: str, level: int, *, on_new_page: bool = False) -> None:
        heading = self._styled(self._worded(text), f"Heading {level}" if level else "Title")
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
        widths = _widths(texts)
        for column, width in zip(grid.columns, widths, strict=True):
            column.width = width
        # Word is strict about the order of properties.
        properties, padding = grid._tbl.tblPr, str(_PADDING.twips)
        properties.insert_element_before(_rules("tblBorders", "top", "bottom"), "w:tblLayout")
        sides = (_element(side, w=padding, type="dxa") for side in ("left", "right"))
        properties.insert_element_before(_element("tblCellMar", *sides), "w:tblLook")
        for line, row in enumerate(texts):
            is_head, is_kept = line == 0, line == 0 or len(texts) <= _MOST_ON_ONE_PAGE
            marks = _element("trPr", *map(_element, ["cantSplit", *["tblHeader"] * is_head]))
            cells = (
                _cell(text, widths[at], is_head, is_kept, is_number=at >= table.n_text_columns)
                for at, text in enumerate(row)
            )
            grid._tbl.append(_element("tr", marks, *cells))
        note = self._styled(self._worded(table.note), _TABLE_STYLE)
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

    def _styled(self, text: str, style: str) -> Any:
        paragraph = self._document.add_paragraph(text)
        paragraph._p.style = _style_id(style)  # by name, each would search all the styles
        return paragraph

    def _caption(self, number: str, title: str, more: str = "") -> Any:
        paragraph = self._styled("", "Caption")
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


def _cell(text: str, width: int, is_head: bool, is_kept: bool, *, is_number: bool) -> Any:
    """As XML, since python-docx takes five times as long. `is_kept` ties it to the next row."""
    frame = _element("tcPr", _element("tcW", type="dxa", w=str(Emu(width).twips)))
    layout, font = _element("pPr", _element("pStyle", val=_style_id(_TABLE_STYLE))), _element("rPr")
    if is_head:
        frame.append(_rules("tcBorders", "bottom"))
        font.append(_element("b"))
    if text.startswith(f"{AUTHOR}:"):
        font.append(_element("highlight", val="yellow"))
    if is_kept:
        layout.append(_element("keepNext"))
    if is_number:
        layout.append(_element("jc", val="right"))
    run = _element("r", font)
    run.text = text
    return _element("tc", frame, _element("p", layout, run))


def _style_id(name: str) -> str:
    return name.replace(" ", "")


def _rules(tag: str, *sides: str) -> Any:
    return _element(tag, *(_element(side, val="single", sz="6", color="000000") for side in sides))


def _element(tag: str, *children: Any, **attributes: str) -> Any:
    element = OxmlElement(f"w:{tag}", {qn(f"w:{key}"): value for key, value in attributes.items()})
    element.extend(children)
    return element
