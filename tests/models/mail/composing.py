"""Builds MIME parts, and small files of each kind that junkd opens."""

import base64
import struct
import zlib


def text_part(text, kind="plain"):
    return f"Content-Type: text/{kind}; charset=utf-8\n\n{text}".encode()


def attached(content, name, content_type="application/octet-stream"):
    head = (
        f'Content-Type: {content_type}\nContent-Disposition: attachment; filename="{name}"\n'
        "Content-Transfer-Encoding: base64\n\n"
    )
    return head.encode() + base64.encodebytes(content)


def multipart(*parts, kind="mixed"):
    boundary = b"cut%d" % zlib.crc32(b"".join(parts))
    head = b'Content-Type: multipart/%s; boundary="%s"\n\n' % (kind.encode(), boundary)
    return head + b"".join(b"--%s\n%s\n" % (boundary, p) for p in parts) + b"--%s--\n" % boundary


def pdf(*pages, link="", operations=b"", indexed=True):
    """Each page shows its text in Helvetica. The first may have a link."""
    kids = b" ".join(b"%d 0 R" % (3 + 2 * at) for at in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Kids[%s]/Count %d>>" % (kids, len(pages)),
    ]
    font = b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    notes = b"/Annots[<</Subtype/Link/A<</S/URI/URI(%s)>>>>]" % link.encode() if link else b""
    for at, text in enumerate(pages):
        letters = text.encode("ascii", "ignore").hex().encode()
        stream = zlib.compress(b"BT /F 12 Tf 20 700 Td <%s> Tj %s ET" % (letters, operations))
        objects += [
            b"<</Type/Page/Parent 2 0 R/Contents %d 0 R%s%s>>" % (4 + 2 * at, font, notes),
            b"<</Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (len(stream), stream),
        ]
    file, index = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, body in enumerate(objects, 1):
        index += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    trailer = b"trailer<</Root 1 0 R/Size %d>>\n" % (len(objects) + 1)
    return (
        file
        + (index + trailer + b"startxref\n%d\n" % len(file) if indexed else trailer)
        + b"%%EOF\n"
    )


def calendar(summary, description=""):
    escaped = description.replace("\\", "\\\\").replace("\n", "\\n").replace(",", "\\,")
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0", "BEGIN:VEVENT", "DTSTART:20260203T100000Z"]
    lines += [f"SUMMARY:{summary}", f"DESCRIPTION:{escaped}", "END:VEVENT", "END:VCALENDAR"]
    return "\r\n".join(lines).encode()


def tnef(body=b"", *, code_page=1252, html=b"", file=None):
    """Outlook's winmail.dat, by [MS-OXTNEF]. `file` is a name and content."""

    def attribute(level, name, data):
        return (
            struct.pack("<BII", level, name, len(data))
            + data
            + struct.pack("<H", sum(data) % 2**16)
        )

    packed = b"\x78\x9f\x3e\x22\1\0" + attribute(1, 0x69007, struct.pack("<II", code_page, 0))
    if body:
        packed += attribute(1, 0x2800C, body + b"\0")
    if html:
        head = struct.pack("<IHHII", 1, 0x102, 0x1013, 1, len(html))
        packed += attribute(1, 0x69003, head + html + b"\0" * (-len(html) % 4))
    if file:
        packed += attribute(2, 0x69002, bytes(14)) + attribute(2, 0x18010, file[0] + b"\0")
        packed += attribute(2, 0x6800F, file[1])
    return packed


def armour(data, label="PGP MESSAGE", headers=""):
    letters = base64.b64encode(data).decode()
    lines = "\n".join(letters[at : at + 64] for at in range(0, len(letters), 64))
    return f"-----BEGIN {label}-----\n{headers}\n{lines}\n=Ab3d\n-----END {label}-----"
