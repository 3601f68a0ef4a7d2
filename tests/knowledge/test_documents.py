"""Each document format reads as Markdown, and what cannot be read says why."""

import gzip
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from document_samples import SCAN, archive, docx, line, paragraph, pdf, run, table

from codemoor.core import limits
from codemoor.core.errors import InputError
from codemoor.knowledge.documents.read import is_document, read_document

WORDS = "Café “au lait” costs 3 €.\n"
HELLO = line("Hello there.", 600)
OFFICE = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(500)


def text_of(data, name="sample", content_type=""):
    return read_document(data, name, content_type).text.strip()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
def test_encodings_read_alike(encoding):
    assert read_document(WORDS.replace("\n", "\r\n").encode(encoding), "a.txt").text == WORDS
    assert read_document(f"<html><meta charset=utf-8><p>{WORDS}".encode(encoding), "a").text == WORDS


@pytest.mark.parametrize(
    ("head", "encoding", "content_type"),
    [
        ("", "koi8-r", 'text/html; charset="KOI8-R"'),
        ("<meta charset='windows-1251'>", "cp1251", ""),
        ('<meta http-equiv="Content-Type" content="text/html; charset=koi8-r">', "koi8-r", "text/html"),
        ("<meta charset=windows-1251>", "koi8-r", "text/html; charset=koi8-r"),
        ("", "utf-8", "text/html; charset=iso-8859-1"),
        ("<meta charset=base64>", "utf-8", "text/html; charset=nonsense"),
    ],
)
def test_stated_charsets(head, encoding, content_type):
    assert text_of(f"{head}<p>Привет".encode(encoding), "a.html", content_type) == "Привет"


def test_content_decides_the_format_then_type_then_suffix():
    assert text_of(pdf(HELLO), "https://example.com/a.txt", "application/octet-stream") == "Hello there."
    assert text_of(docx(paragraph("Hello")), "a.pdf") == "Hello"
    assert text_of(b"<h2>A</h2>", "A.HTM") == text_of(b"<h2>A</h2>", "a.md", "text/html") == "## A"
    assert text_of(b"It starts with %PDF-1.4 <b>", "a.md") == "It starts with %PDF-1.4 <b>"
    names = ["a.MD", "a.mdx", "https://example.com/a.md?raw=1", "https://example.md", "a.rst", "a.py"]
    assert [read_document(b"# a", name, "text/plain").is_markdown for name in names] == [True] * 3 + [False] * 3
    assert [is_document(name) for name in ("a/B.PDF", "a.adoc", "a.png", "pdf")] == [True, True, False, False]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("Hi", "Hi"),
        ("a <math><mfrac><mrow><mi>b</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac></math> c", "a ((b+1)/2) c"),
        (
            "a <span style='display: none'><math><semantics><msup><mi>x</mi><mn>2</mn></msup>"
            "<annotation>x^{2}</annotation></semantics></math></span><img aria-hidden=true alt=x2> b",
            "a x^2 b",
        ),
        ("a <script type='math/tex'>n_1</script> is 10<sup>-3</sup>", "a n_1 is 10^-3"),
        ("a <svg><path/></svg><svg><text>Queue</text></svg> <img src=b.png>", "a [image: Queue] [image]"),
        ("a <iframe src=b.html></iframe> <iframe hidden src=c></iframe>", "a [embedded content: b.html]"),
        ("<input type=checkbox checked>a <textarea>b</textarea> <noscript>c</noscript>", "[x] a b c"),
        ("<title>Guide</title><p>max_age <b>is</b> 2*3", "# Guide\n\nmax_age is 2*3"),
        (
            "<header>Acme</header><nav>Home</nav><div class='cookie-banner'>We use cookies to improve this site.</div>"
            "<h1>Keys<a href='#keys'>¶</a></h1><p>Rotate them.<p hidden>No<p style='display: none'>No</p><!-- No -->"
            "<script>no()</script><style>p{}</style><aside>Related</aside><div id=sidebar>More</div><footer>©</footer>",
            "# Keys\n\nRotate them.",
        ),
        ("Menu<main><header><h1>A</h1></header><aside>Careful</aside></main>Legal", "# A\n\nCareful"),
        ("<div><a href=/>Home</a> | <a href=/b>Blog</a></div><p>Draft<h1>A</h1>b\n  c", "Draft\n\n# A\n\nb c"),
        ("<p>Rotate them.</p><aside class=warning>Not now</aside>", "Rotate them.\n\nNot now"),
        ("<ol start=9><li>a<ul><li>b</ul><li>c</ol>", "9. a\n   - b\n10. c"),
        ("<header><h1>A</h1></header><p>b</p>", "# A\n\nb"),
        ("<div class=sidebar><p>All there is</div>", "All there is"),
        ("<h1>UI</h1><section id=navigation><h2>Navigation</h2>Tabs</section>", "# UI\n\n## Navigation\n\nTabs"),
        ("<dl><dt>get(key)<a class=headerlink href=#g>¶</a><dd>Finds it.</dl>", "get(key)\n:   Finds it."),
        ("<pre><code># a\n  if a &lt; b:\n```</code></pre><p># b", "````\n# a\n  if a < b:\n```\n````\n\n\\# b"),
        ("<table><tr><td class=linenos>1<td><pre>a\n b</pre></table>", "```\na\n b\n```"),
        ("<table><tr><td>a<td>b|c<tr><td><p>1<p>2<td>3</table>", "| a | b\\|c |\n| --- | --- |\n| 1 2 | 3 |"),
        (
            "<table><caption>Plans</caption><tr><th colspan=2>a<tr><td rowspan=2>b<td>1<tr><td>2</table>",
            "Plans\n\n| a |  |\n| --- | --- |\n| b | 1 |\n| b | 2 |",
        ),
        ("<table><tr><td><h1>A</h1><p>b</table>", "# A\n\nb"),
        (
            "<a href=/a>a</a> <a href=https://example.com>b</a> <img src='data:,x' alt=c>",
            "a [b](https://example.com) c",
        ),
        ("<html><body><p>a</p></body></html><p>b", "a\n\nb"),
        ("<noscript>Please enable JavaScript.</noscript><p>Text</p><script></script>", "Text"),
        ("<div hidden=false class=tab role=tabpanel>Linux</div>", "Linux"),
        pytest.param("<div>" * 5000 + "deep<script>no()</script>" + "</div>" * 5000 + "end", "deep\n\nend", id="deep"),
    ],
)
def test_html(html, expected):
    assert text_of(html.encode(), "a.html") == expected


def test_pdf_loses_its_furniture_and_knows_its_pages():
    bodies = ["Alpha is kept.", "Beta is kept.", "Gamma is kept."]
    pages = [
        line("Acme handbook", 760) + line(f"Step {number}", 700, 18) + line(body, 670) + line(f"Page {number} of 3", 30)
        for number, body in enumerate(bodies, 1)
    ]
    texts = [f"# Step {number}\n\n{body}\n\n" for number, body in enumerate(bodies, 1)]
    starts = (0, len(texts[0]), len(texts[0] + texts[1]))
    assert read_document(pdf(*pages), "a.pdf") == ("".join(texts), starts, True, ())


def test_pdf_keeps_the_body_that_repeats():
    pages = [line(f"Reading {number}", 720) + line("The same words.", 708) for number in range(6)]
    assert text_of(pdf(*pages)) == "\n\n".join(f"Reading {number}\nThe same words." for number in range(6))


def test_pdf_words_and_rows():
    rows = ["The con~g has a hyphen-", "ated word, a read-", "only one, and read-only again.", "# a comment"]
    page = "".join(line(row, 600 - 12 * index) for index, row in enumerate(rows))
    page += line("Plan", 500) + line("Price", 500, x=300) + line("Free", 488) + line("0", 488, x=300)
    assert text_of(pdf(page)) == (
        "The config has a hyphenated word, a read-only one, and read-only again.\n\\# a comment\n\nPlan Price\nFree 0"
    )


def test_pdf_headings_come_from_the_outline():
    page = line("2.1 Keys and", 600) + line("locks", 588) + line("Rotate them.", 576) + line("Big", 500, 20)
    data = pdf(page, HELLO, outline=[("Keys and locks", 0), ("Greeting", 1)])
    assert text_of(data) == "# 2.1 Keys and locks\n\nRotate them.\n\nBig\n\n# Greeting\n\nHello there."


def test_partly_scanned_pdf_names_the_pages():
    assert read_document(pdf(SCAN, HELLO, "", SCAN, SCAN), "a.pdf").warnings == (
        "The PDF has images in place of text on pages 1, 4-5. "
        "If it is partly scanned, run OCR on it, for example with `ocrmypdf`.",
    )
    assert read_document(pdf(SCAN + line("A cover", 500), HELLO), "a.pdf").warnings == (
        "The images on page 1 are not read.",
    )


def test_pdf_with_just_an_owner_password_reads_in_many_threads():
    with ThreadPoolExecutor(8) as pool:
        assert set(pool.map(text_of, [pdf(HELLO, password="")] * 100)) == {"Hello there."}


def test_docx():
    changes = f"<w:del><w:r><w:delText>never</w:delText></w:r></w:del><w:ins>{run('daily')}</w:ins>"
    body = paragraph("Keys", "Heading2") + paragraph(
        "Rotate ", more=f'{changes}<w:r><w:footnoteReference w:id="2"/></w:r>'
    )
    body += paragraph("One", "Item") + paragraph("Two", "Item") + table(("Plan", "Price"), ("Free", "0"))
    data = docx(
        body,
        footnotes=f'<w:footnote w:id="2">{paragraph("At noon.")}</w:footnote>',
        styles='<w:style w:type="paragraph" w:styleId="Item"><w:name w:val="List Bullet"/></w:style>',
    )
    assert text_of(data) == (
        "## Keys\n\nRotate daily[1]\n\n- One\n- Two\n\n| Plan | Price |\n| --- | --- |\n| Free | 0 |\n\n1. At noon."
    )


def math(name, **parts):
    inner = "".join(f"<m:{part}><m:r><m:t>{text}</m:t></m:r></m:{part}>" for part, text in parts.items())
    return f"<m:oMath><m:{name}>{inner}</m:{name}></m:oMath>"


BOX = f"<x:shape><w:txbxContent>{paragraph('Boxed')}</w:txbxContent></x:shape>"


@pytest.mark.parametrize(
    ("part", "expected"),
    [
        (math("f", num="a+b", den="2"), "It is ((a+b)/2)."),
        (math("sSup", e="x", sup="n+1"), "It is x^(n+1)."),
        (math("rad", deg="3", e="x"), "It is root(3, x)."),
        (math("nary", sub="0", sup="1", e="x"), "It is ∫_0 ^1 x."),
        (f"<w:fldSimple>{run('May')}</w:fldSimple>", "It is May."),
        (f"<w:sdt><w:sdtContent>{run('chosen')}</w:sdtContent></w:sdt>", "It is chosen."),
        (f"<w:r><w:drawing>{BOX}</w:drawing></w:r>", "It is .\n\nBoxed"),
        (
            f"<w:r><x:AlternateContent><x:Choice><w:drawing>{BOX}</w:drawing></x:Choice>"
            f"<x:Fallback><w:pict>{BOX}</w:pict></x:Fallback></x:AlternateContent></w:r>",
            "It is .\n\nBoxed",
        ),
        ("<w:r><w:drawing><x:docPr descr='A map'/><x:blip/></w:drawing></w:r>", "It is [image: A map]."),
        ("<w:r><w:object><x:OLEObject ProgID='Excel'/></w:object></w:r>", "It is [embedded object: Excel]."),
    ],
)
def test_no_part_of_a_sentence_in_word_is_lost(part, expected):
    assert text_of(docx(paragraph("It is ", more=part + run(".")))) == expected


def test_what_stands_beside_the_text_in_word_is_kept_or_named():
    more = "<w:del><w:r><w:delText>no</w:delText></w:r></w:del><w:r><w:commentReference w:id='1'/>"
    data = docx(
        paragraph("Pay ", more=more + "<w:drawing><x:chart/></w:drawing></w:r>"),
        comments=f"<w:comment w:id='1'>{paragraph('Too late?')}</w:comment>",
        header1=paragraph("Dra", more=run("ft")) + paragraph("only"),
        footer1=paragraph("7"),
    )
    document = read_document(data, "a.docx")
    assert document.text == "Pay [1][chart]\n\nHeader: Draft only\n\nComment [1]\n:   Too late?\n"
    assert document.warnings == (
        "Not read, and marked in brackets in the text: 1 chart.",
        "The file has tracked changes. It is read as if they were accepted, without the deleted text.",
    )


def test_what_stands_beside_the_text_in_a_pdf_is_kept_or_named():
    notes = "<< /Subtype /Text /Contents (Too late?) >> << /Subtype /Widget /T (Amount) /V (90) >>"
    assert text_of(pdf(HELLO, annotations=notes)) == "Hello there.\n\n[Comment: Too late?]\n[Amount: 90]"
    assert "in place of text on page 2" in read_document(pdf(HELLO, "9 9 50 50 re f"), "a.pdf").warnings[0]


REFUSALS = [
    ("scan.pdf", pdf(SCAN, SCAN), "the PDF is scanned"),
    ("stamped.pdf", pdf(*(SCAN + line(f"Scanned copy {number}", 20) for number in (1, 2))), "the PDF is scanned"),
    ("locked.pdf", pdf(HELLO, password="secret"), "the PDF is encrypted"),
    ("cut.pdf", pdf(HELLO)[:200], "the PDF is damaged"),
    ("noise.pdf", bytes(range(256)), "the PDF is damaged"),
    ("blank.pdf", pdf(""), "it is empty"),
    ("long.pdf", pdf(*[""] * (limits.DOCUMENT_PAGES + 1)), "it has 5,001 pages"),
    ("pointer.pdf", b"version https://git-lfs.github.com/spec/v1\n", "it is a Git LFS pointer"),
    ("empty.docx", b"", "it is empty"),
    ("locked.docx", OFFICE + "EncryptedPackage".encode("utf-16-le"), "the Office file is encrypted"),
    ("cut.docx", docx(paragraph("a"))[:90], "the docx file is damaged"),
    ("broken.docx", docx("<w:p>"), "the docx file is damaged"),
    ("bomb.docx", docx("<w:p/>" * 2_000_000), "it unpacks to .* zip bomb"),
    ("deep.docx", docx("<w:ins>" * 2000 + "</w:ins>" * 2000), "its content is nested too deeply"),
    ("old.doc", OFFICE, "it is an old Office file"),
    ("a.xlsx", archive({"xl/workbook.xml": ""}), "it is an Excel workbook"),
    ("a.zip", archive({"a.txt": "a"}), "it is a zip archive"),
    ("a.gz", gzip.compress(b"a"), "it is an archive"),
    ("image.txt", b"\x89PNG\r\n\x1a\n", "it is an image"),
    ("a.bin", b"\x7fELF\2\1\1" + bytes(100), "it is a binary file"),
    ("app.html", b"<title>App</title><div id=root>Loading...</div><script src=a></script>", "the page .* JavaScript"),
    ("long.txt", b"a" * (limits.DOCUMENT_CHARACTERS + 1), "it has more than 10,000,000 characters"),
]


@pytest.mark.parametrize(("name", "data", "cause"), REFUSALS, ids=[case[0] for case in REFUSALS])
def test_refusals_name_the_cause(name, data, cause):
    with pytest.raises(InputError, match=f"^Cannot read {name}: {cause}"):
        read_document(data, name)


@pytest.mark.parametrize("limit", ["DOCUMENT_BYTES", "UNPACKED_BYTES"])
def test_size_limits(monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100)
    with pytest.raises(InputError, match="more than 100 bytes"):
        read_document(docx(paragraph("a")), "a.docx")


def test_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.delitem(sys.modules, "codemoor.knowledge.documents.pdf", raising=False)
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(InputError, match=r"pipx install --force '\.\[documents\]'"):
        read_document(pdf(HELLO), "a.pdf")
    assert text_of(b"plain", "a.md") == "plain"


@pytest.mark.parametrize(
    ("name", "data", "page"),
    [
        ("keys.pdf", pdf(HELLO, line("Keys", 700, 18) + line("Rotate them daily.", 670)), 2),
        ("keys.docx", docx(paragraph("Keys", "Heading1") + paragraph("Rotate them daily.")), None),
        ("keys.html", "<nav>Rotate</nav><h1>Keys</h1><p>Rotate them daily.".encode("utf-16"), None),
    ],
    ids=["pdf", "docx", "html"],
)
def test_the_knowledge_tool_reads_and_searches_each_format(project, tmp_path, name, data, page):
    source = tmp_path / name
    source.write_bytes(data)
    assert project.knowledge("read", source=str(source)).text.strip().endswith("# Keys\n\nRotate them daily.")
    hit = project.knowledge("search", query="rotate daily", source=str(source)).hits[0]
    assert (hit.heading, hit.page) == ("Keys", page)
