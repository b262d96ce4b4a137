"""A document as a Word file, with tables that can be edited."""

import io
import re
from collections.abc import Mapping
from datetime import datetime

import docx
import numpy as np
import pandas as pd
from docx.document import Document as WordFile
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.oxml.xmlchemy import BaseOxmlElement
from docx.shared import Mm, Pt, RGBColor

from ctcore.analyses.blocks import Block, Chart, Points, Sentence, Table
from ctcore.figures.printing.page import Printed
from ctcore.figures.printing.units import printable
from ctcore.notices import Notice
from ctcore.render.document import Document, unbroken

PAGE_MM, MARGIN_MM = (210, 297), 18
TEXT_MM = PAGE_MM[0] - 2 * MARGIN_MM
TALLEST_MM = 230  # of a picture, which leaves room for its caption
# Size in points, and whether it is bold.
STYLES = {
    "Normal": (10, False), "Title": (15, True), "Heading 1": (12, True), "Heading 2": (10, True),
    "Caption": (9, False), "Cell": (8, False), "Note": (9, False),
}  # fmt: skip
LONGEST_COLUMN, LETTERS_ACROSS, WIDER_CAPITAL = 45, 118, 0.4
ROWS_KEPT_TOGETHER = 12
FIGURES = re.compile(r"[-+]?[\d.,]+%? \([-+]?[\d.,]+%?\sto\s[-+]?[\d.,]+%?\)|-[\d.]+")
NEGATIVE = re.compile(r"(?<=[ (])-(?=\d+\.\d)")
ILLEGIBLE = (
    " [This machine's fonts lack some of its letters. The SVG file has them as text, for a "
    "program with such a font.]"
)


def as_word(document: Document, pictures: Mapping[Chart, Printed]) -> bytes:
    word = _blank(document.title)
    title, subtitle, *stamps = map(printable, document.heading)
    word.add_paragraph(title, "Title")
    word.add_paragraph(subtitle, "Note")
    for stamp in stamps:
        word.add_paragraph().add_run(stamp).bold = True
    for section in document.sections:
        word.add_heading(printable(section.title), 1)
        for block in section.blocks:
            _add(word, block, document.labels.get(block, ""), pictures)
    content = io.BytesIO()
    word.save(content)
    return content.getvalue()


def _blank(title: str) -> WordFile:
    word, now = docx.Document(), datetime.now()
    about, page = word.core_properties, word.sections[0]
    about.title, about.author, about.comments = printable(title)[:255], "", ""
    about.created = about.modified = now
    page.page_width, page.page_height = map(Mm, PAGE_MM)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = Mm(MARGIN_MM)
    normal = word.styles["Normal"]
    for name, (size, bold) in STYLES.items():
        if name not in word.styles:
            word.styles.add_style(name, normal.type).base_style = normal
        style = word.styles[name]
        for inherited in style.element.xpath(".//w:rFonts | .//w:pBdr"):
            inherited.getparent().remove(inherited)
        font, spacing = style.font, style.paragraph_format
        font.name, font.size, font.bold, font.color.rgb = "Arial", Pt(size), bold, RGBColor(0, 0, 0)
        spacing.space_after, spacing.line_spacing = Pt(1.5 if name == "Cell" else 6), 1.1
    word.styles["Cell"].paragraph_format.space_before = Pt(1.5)
    word.styles["Caption"].paragraph_format.space_before = Pt(6)
    footer = page.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.CENTER
    footer._p.append(_element("fldSimple", instr="PAGE"))
    return word


def _add(word: WordFile, block: Block, label: str, pictures: Mapping[Chart, Printed]) -> None:
    if isinstance(block, Sentence) and block.role == "heading":
        word.add_heading(printable(block.text), 2)
    elif isinstance(block, Sentence):
        style = "Note" if block.role in ("legend", "method", "code") else "Normal"
        text = block.text if block.role == "code" else NEGATIVE.sub("−", block.text)
        run = word.add_paragraph(style=style).add_run(printable(text))
        if block.role == "code":
            run.font.name = "Courier New"
    elif isinstance(block, Notice):
        word.add_paragraph(printable(block.text), "List Bullet")
    elif isinstance(block, Points):
        for item in block.items:
            word.add_paragraph(printable(item), "List Bullet")
    elif isinstance(block, Table):
        _caption(word, label, block.title, above=True)
        _table(word, block.printed)
    elif isinstance(block, Chart):
        picture, paragraph = pictures[block], word.add_paragraph()
        width = min(picture.width_mm, TEXT_MM, TALLEST_MM * picture.width_mm / picture.height_mm)
        paragraph.add_run().add_picture(io.BytesIO(picture.files["png"]), Mm(width))
        paragraph.paragraph_format.keep_with_next = True
        _caption(word, label, block.title + ("" if picture.legible else ILLEGIBLE), above=False)


def _caption(word: WordFile, label: str, text: str, *, above: bool) -> None:
    paragraph = word.add_paragraph(style="Caption")
    paragraph.add_run(f"{label} ").bold = True
    paragraph.add_run(printable(text))
    paragraph.paragraph_format.keep_with_next = above


def _table(word: WordFile, frame: pd.DataFrame) -> None:
    """With rules above and below it, and under a heading that repeats on each page."""
    texts = [[_cell(cell) for cell in row] for row in (frame.columns, *frame.to_numpy(object))]
    table, style = word.add_table(len(texts), frame.shape[1]), word.styles["Cell"].style_id
    table.autofit, widths = False, _widths(texts)
    for column, width in zip(table.columns, widths, strict=True):
        column.width = width
    for place, (row, row_texts) in enumerate(zip(table.rows, texts, strict=True)):
        is_heading, is_last = place == 0, place == len(texts) - 1
        properties = ["cantSplit", "tblHeader"] if is_heading else ["cantSplit"]
        row._tr.get_or_add_trPr().extend(map(_element, properties))
        sides = ["top", "bottom"] if is_heading else ["bottom"] if is_last else []
        for cell, text, width in zip(row.cells, row_texts, widths, strict=True):
            cell.width, paragraph = width, cell.paragraphs[0]
            # By its id, since finding a style by name takes longer than all the rest.
            paragraph._p.style = style
            paragraph.add_run(text).bold = is_heading or None
            if place < min(len(texts) - 1, ROWS_KEPT_TOGETHER):
                paragraph.paragraph_format.keep_with_next = True
            if sides:
                cell._tc.get_or_add_tcPr().append(rules := _element("tcBorders"))
                rules.extend(_element(side, val="single", sz="6") for side in sides)
    word.add_paragraph(style="Cell")


def _cell(value: object) -> str:
    """Word would break a line after the hyphen of a negative limit."""
    text = printable(unbroken(value)).replace("< 0", "<\u00a00")
    return text.replace("-", "−") if FIGURES.fullmatch(text) else text


def _widths(texts: list[list[str]]) -> list[Mm]:
    """Each column has room for its longest word, and shares the rest by how much it holds."""
    columns = list(zip(*texts, strict=True))
    words = [[word for text in cells for word in text.split(" ")] for cells in columns]
    least = np.array([max(map(_letters, each)) for each in words]) + 3
    wanted = np.array([max([len(cells[0]) // 2, *map(len, cells[1:])]) for cells in columns]) + 3
    least = least.clip(max=LONGEST_COLUMN / 2)
    more = (wanted.clip(max=LONGEST_COLUMN) - least).clip(min=1)
    letters = least + more * max(LETTERS_ACROSS - least.sum(), 0) / more.sum()
    return [Mm(TEXT_MM * share) for share in letters / letters.sum()]


def _letters(word: str) -> float:
    """Its width in average letters. A gene's capitals are wider, and would be cut."""
    return len(word) + WIDER_CAPITAL * sum(map(str.isupper, word))


def _element(name: str, **attributes: str) -> BaseOxmlElement:
    return OxmlElement(f"w:{name}", {qn(f"w:{key}"): value for key, value in attributes.items()})
