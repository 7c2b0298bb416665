"""A document as a Word file, on A4."""

from io import BytesIO

import docx
from docx.document import Document as WordFile
from docx.enum.style import WD_STYLE_TYPE
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm, Pt, RGBColor
from docx.text.paragraph import Paragraph as WordParagraph

from weanstream.briefing.render.document import (
    COLOURS,
    TEXT_WIDTH,
    Break,
    Document,
    Line,
    Paragraph,
    Picture,
    Table,
)
from weanstream.briefing.render.fitting import STYLES

_INK, _FONT, _CHINESE_FONT = "#1b2230", "Calibri", "Microsoft YaHei"
_W = nsdecls("w")


def to_docx(document: Document) -> bytes:
    file = docx.Document()
    _set_up(file, document)
    for block in document.blocks:
        if isinstance(block, Table):
            _add_table(file, document, block)
            continue
        paragraph = file.add_paragraph(style=STYLES[block.style].name)
        _fill(paragraph, document, block.content)
        if _is_chart(block):
            paragraph.paragraph_format.line_spacing = 1.0
    content = BytesIO()
    file.save(content)
    return content.getvalue()


def _is_chart(block: Paragraph) -> bool:
    return isinstance(block.content[0], Picture)


def _colour(code: str) -> RGBColor:
    return RGBColor.from_string(code.removeprefix("#"))


def _set_up(file: WordFile, document: Document) -> None:
    about = file.core_properties
    about.title, about.author, about.comments = document.title[:255], "weanstream", ""
    page = file.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = Mm((210 - TEXT_WIDTH) / 2)
    page.top_margin = page.bottom_margin = Mm(13)
    for kind, (name, size, height, before, after) in STYLES.items():
        if name not in file.styles:
            file.styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        style = file.styles[name]
        # The template's theme fonts would outrank those named here.
        style.element.get_or_add_rPr().clear()
        style.font.name, style.font.size = _FONT, Pt(size)
        style.element.rPr.rFonts.set(qn("w:eastAsia"), _CHINESE_FONT)
        style.font.bold = kind in ("title", "heading")
        style.font.color.rgb = _colour(COLOURS["muted"] if kind == "note" else _INK)
        style.element.rPr.append(parse_xml(f'<w:lang {_W} w:eastAsia="zh-CN"/>'))
        spacing = style.paragraph_format
        spacing.line_spacing, spacing.space_before, spacing.space_after = map(
            Pt, (height, before, after)
        )


def _add_table(file: WordFile, document: Document, block: Table) -> None:
    table = file.add_table(0, len(block.head))
    table.autofit = False
    for column, width in zip(table.columns, block.widths, strict=True):
        column.width = Mm(TEXT_WIDTH * width / 100)
    rule = 'w:val="single" w:sz="4" w:color="D5D9E0"'
    borders = f"<w:tblBorders {_W}><w:bottom {rule}/><w:insideH {rule}/></w:tblBorders>"
    margins = f'<w:tblCellMar {_W}><w:left w:w="0" w:type="dxa"/></w:tblCellMar>'
    # The schema fixes the order of a table's properties.
    layout = table._tbl.tblPr.find(qn("w:tblLayout"))
    layout.addprevious(parse_xml(borders))
    layout.addnext(parse_xml(margins))
    head = table.add_row()
    head._tr.get_or_add_trPr().append(parse_xml(f"<w:tblHeader {_W}/>"))
    for cell, text in zip(head.cells, block.head, strict=True):
        cell.paragraphs[0].style = STYLES["note"].name
        cell.paragraphs[0].paragraph_format.keep_with_next = True
        cell.paragraphs[0].add_run(text)
    for contents in block.rows:
        row = table.add_row()
        row._tr.get_or_add_trPr().append(parse_xml(f"<w:cantSplit {_W}/>"))
        for cell, content in zip(row.cells, contents, strict=True):
            cell.paragraphs[0].style = STYLES["cell"].name
            _fill(cell.paragraphs[0], document, content)


def _fill(paragraph: WordParagraph, document: Document, content: Line) -> None:
    for inline in content:
        run = paragraph.add_run()
        if isinstance(inline, Break):
            run.add_break()
        elif isinstance(inline, Picture):
            shape = run.add_picture(BytesIO(inline.png), width=Mm(inline.width))
            shape._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
            shape._inline.docPr.set("descr", inline.alt)
        else:
            run.text, run.bold = inline.text, inline.bold or None
            if inline.colour:
                run.font.color.rgb = _colour(COLOURS[inline.colour])
            if url := document.link(inline):
                target = paragraph.part.relate_to(
                    url, RELATIONSHIP_TYPE.HYPERLINK, is_external=True
                )
                link = parse_xml(f'<w:hyperlink {nsdecls("w", "r")} r:id="{target}"/>')
                run._r.addprevious(link)
                link.append(run._r)
