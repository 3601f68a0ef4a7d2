"""Builders of small PDF and Word files."""

import hashlib
import io
import zipfile

SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q\n"
_PADDING = bytes.fromhex("28bf4e5e4e758a4164004e56fffa01082e2e00b6d0683e802f0ca9fe6453697a")
_MATH = "http://schemas.openxmlformats.org/officeDocument/2006/math"
_WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def line(words, y, size=10, x=72):
    """A line of a PDF page. `~` is drawn as the ligature fi."""
    return f"BT /F1 1 Tf {size} 0 0 {size} {x} {y} Tm <{words.encode().hex()}> Tj ET\n"


def pdf(*pages, outline=(), password=None, annotations=""):
    """`outline` holds titles and page indexes. An empty `password` leaves just the owner's."""
    first_entry = 5 + 2 * len(pages)
    kids = " ".join(f"{5 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        f"<< /Type /Catalog /Pages 2 0 R {'/Outlines 4 0 R' if outline else ''} >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{kids}] /MediaBox [0 0 612 792] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding << /Differences [126 /fi] >> >>",
        f"<< /First {first_entry} 0 R >>",
    ]
    key = hashlib.md5(((password or "").encode() + _PADDING)[:32] + b"o" * 32 + b"\xfc\xff\xff\xff" + b"id").digest()[
        :5
    ]
    for content in pages:
        number = len(objects) + 2
        if password is not None:
            own_key = hashlib.md5(key + number.to_bytes(3, "little") + b"\0\0").digest()[:10]
            content = _rc4(own_key, content.encode()).decode("latin-1")
        resources = f"/Resources << /Font << /F1 3 0 R >> >> /Annots [{annotations}]"
        objects.append(f"<< /Type /Page /Parent 2 0 R {resources} /Contents {number} 0 R >>")
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    for count, (title, page) in enumerate(outline, 1):
        following = f"/Next {first_entry + count} 0 R" if count < len(outline) else ""
        objects.append(f"<< /Title ({title}) /Dest [{5 + 2 * page} 0 R /Fit] {following} >>")
    text, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    lock = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({'o' * 32}) /U <{_rc4(key, _PADDING).hex()}> >>"
    trailer = f"<< /Size {len(objects) + 1} /Root 1 0 R /ID [(id) (id)] {'' if password is None else lock} >>"
    text += f"xref\n0 {len(objects) + 1}\n{table}trailer\n{trailer}\nstartxref\n{len(text)}\n%%EOF\n"
    return text.encode("latin-1")


def _rc4(key, data):
    box, j = list(range(256)), 0
    for i in range(256):
        j = (j + box[i] + key[i % len(key)]) % 256
        box[i], box[j] = box[j], box[i]
    result, j = bytearray(), 0
    for count, byte in enumerate(data, 1):
        i = count % 256
        j = (j + box[i]) % 256
        box[i], box[j] = box[j], box[i]
        result.append(byte ^ box[(box[i] + box[j]) % 256])
    return bytes(result)


def run(words):
    return f'<w:r><w:t xml:space="preserve">{words}</w:t></w:r>'


def paragraph(words, style="Normal", more=""):
    return f'<w:p><w:pPr><w:pStyle w:val="{style}"/></w:pPr>{run(words)}{more}</w:p>'


def table(*rows):
    cells = ("".join(f"<w:tc>{paragraph(cell)}</w:tc>" for cell in row) for row in rows)
    return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in cells)}</w:tbl>"


def docx(body, **parts):
    """`parts` are the contents of further parts, such as footnotes."""
    parts["document"] = f"<w:body>{body}</w:body>"
    return archive({f"word/{name}.xml": _part(name, xml) for name, xml in parts.items()})


def _part(name, xml):
    root = {"header1": "hdr", "footer1": "ftr"}.get(name, name)
    return f'<w:{root} xmlns:w="{_WORD}" xmlns:m="{_MATH}" xmlns:x="urn:other">{xml}</w:{root}>'


def archive(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in files.items():
            package.writestr(name, content)
    return data.getvalue()
