import io
import zipfile
from datetime import date, time, timedelta
from string import ascii_uppercase

import pytest

from samplebook.reading import read


@pytest.fixture
def opened(tmp_path):
    """Reads text or bytes as a file, with an optional note beside it."""

    def write_and_read(content, name="data.csv", note=None, **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        if note is not None:
            path.with_suffix(".yml").write_text(note, encoding="utf-8")
        return read(path, **options)

    return write_and_read


def _zipped(parts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


def _xlsx_cell(place, value):
    if isinstance(value, date):
        return f'<c r="{place}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
    if isinstance(value, timedelta):
        return f'<c r="{place}" s="2"><v>{value / timedelta(days=1)}</v></c>'
    if isinstance(value, time):
        seconds = 3600 * value.hour + 60 * value.minute + value.second
        return f'<c r="{place}" s="3"><v>{seconds / 86_400}</v></c>'
    if not isinstance(value, str):
        return f'<c r="{place}"><v>{value!r}</v></c>'
    if value.startswith("#"):
        return f'<c r="{place}" t="e"><v>{value}</v></c>'
    return f'<c r="{place}" t="inlineStr"><is><t>{value}</t></is></c>'


@pytest.fixture
def xlsx():
    """Writes the smallest valid workbook from rows by sheet, and `extra` XML below the rows."""

    def write(sheets, extra="", hidden=(), merged=()):
        kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        parts, listed, links = {}, "", ""
        for number, (name, rows) in enumerate(sheets.items(), 1):
            listed += f'<sheet name="{name}" sheetId="{number}" r:id="r{number}"/>'
            links += f'<Relationship Id="r{number}" Type="{kind}/worksheet" '
            links += f'Target="worksheets/sheet{number}.xml"/>'
            cells = "".join(
                f'<row r="{r}" hidden="{int((name, r) in hidden)}">'
                + "".join(
                    _xlsx_cell(f"{letter}{r}", value)
                    for letter, value in zip(ascii_uppercase, row, strict=False)
                    if value is not None
                )
                + "</row>"
                for r, row in enumerate(rows, 1)
            )
            merges = "".join(f'<mergeCell ref="{area}"/>' for area in merged)
            sheet = f"<worksheet><sheetData>{cells}{extra}</sheetData>"
            sheet += f"<mergeCells>{merges}</mergeCells></worksheet>"
            parts[f"xl/worksheets/sheet{number}.xml"] = sheet
        book = f'<Relationship Id="r1" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        return _zipped(
            parts
            | {
                "_rels/.rels": f"<Relationships>{book}</Relationships>",
                "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>{listed}</sheets>'
                "</workbook>",
                "xl/_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
                "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/>'
                '<xf numFmtId="46"/><xf numFmtId="45"/></cellXfs></styleSheet>',
            }
        )

    return write


@pytest.fixture
def ods():
    """Writes an ods file with a column x over one number, repeated down and across."""

    def write(value, rows, columns, extra=""):
        content = f"""<office:document-content><office:body><office:spreadsheet>
        <table:table table:name="One"><table:table-row><table:table-cell office:value-type="string"
        ><text:p>x</text:p></table:table-cell></table:table-row><table:table-row
        table:number-rows-repeated="{rows}"><table:table-cell office:value-type="float"
        office:value="{value}" table:number-columns-repeated="{columns}"/></table:table-row
        >{extra}<table:table-row table:number-rows-repeated="1048000"><table:table-cell
        table:number-columns-repeated="1024"/></table:table-row></table:table>
        </office:spreadsheet></office:body></office:document-content>"""
        return _zipped(
            {
                "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
                "META-INF/manifest.xml": "<manifest:manifest/>",
                "content.xml": " ".join(content.split()),
            }
        )

    return write
