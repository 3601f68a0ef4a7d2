"""Reads a web page as Markdown, without its menus, banners and other boilerplate."""

import re
import textwrap
import warnings
from collections.abc import Callable
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from codemoor.core import limits
from codemoor.knowledge.documents.equations import mathml_equation
from codemoor.knowledge.documents.records import Document, UnreadableError, unread_mark, without_bare_marks

_NOT_TEXT = {"head", "script", "style", "template"}
_BOILERPLATE_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog"}
_BOILERPLATE_NAME = re.compile(
    r"(?:(?:site|page|main|top|global|left|right|docs?|md|sphinx)[-_]{0,2})?"
    r"(?:nav|navbar|navigation|navheader|navfooter|menu|mainmenu|sidebar|footer|masthead|breadcrumbs?|pagination)"
    r"|(?:cookies?|consent|gdpr)[-_]?(?:banner|bar|notice|consent|popup|modal|dialog|law|message|warning).*"
    r"|onetrust-.*|cc-window|skip-?(?:link|nav|to-.*)"
)
_CONTROL_CLASSES = {"headerlink", "hash-link", "linenos", "lineno", "copybtn", "mw-editsection", "sr-only"}
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)
_NOTE = re.compile(r"note|warning|caution|admonition|callout")
_HEADINGS = ["h1", "h2", "h3", "h4", "h5", "h6"]
_SHELL_TEXT = re.compile(
    r"(?:loading|please wait)\W*|.{0,150}\b(?:enable|requires?|turn on) javascript\b.*", re.I | re.S
)
_SHORT_LENGTH = 300


def read_html(source: str) -> Document:
    page = parse(source)
    title = " ".join(page.title.get_text().split()) if page.title and not page.title.find_parent("svg") else ""
    has_script = page.find("script") is not None
    _write_equations(page)
    _drop(page, _is_unseen)
    content = _content(page)
    length = _length(content)
    if length > limits.DOCUMENT_CHARACTERS:
        raise UnreadableError.too_long()
    _drop(content, lambda tag: _is_boilerplate(tag, length))
    if content is page:
        _drop_links_above_title(page, length)
    text = to_markdown(content)
    said = without_bare_marks(text)
    if has_script and len(said) < _SHORT_LENGTH and (not said or _SHELL_TEXT.fullmatch(said)):
        raise UnreadableError(
            "the page has no text until its JavaScript runs. Save it from a browser, or print it to PDF, and give that"
        )
    if text and title and not content.find("h1") and title not in text[:500]:
        text = f"# {title}\n\n{text}"
    return Document(text + "\n")


def parse(source: str) -> BeautifulSoup:
    """What is nested too deeply to convert becomes plain text."""
    with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
        # The parser would drop what follows a misplaced end of the page.
        page = BeautifulSoup(re.sub(r"(?i)</(?:body|html)\s*>", "", source), "lxml")
    level: list[Tag] = [page]
    for _ in range(limits.HTML_DEPTH):
        level = [child for tag in level for child in tag.children if isinstance(child, Tag)]
    for tag in level:
        tag.string = tag.get_text(" ")
    return page


def to_markdown(content: Tag) -> str:
    for table in content.find_all("table"):
        if table.get("role") == "presentation" or table.find(["table", "h1", "h2", "h3"]) or _frames_code(table):
            for part in table.find_all(["tr", "td", "th", "thead", "tbody"]):
                if part.find_parent("table") is table:
                    part.name = "div"
            table.name = "div"
    # The converter would count an item's earlier siblings anew for each item.
    for numbered in content.find_all("ol"):
        start = str(numbered.get("start"))
        first = int(start) if re.fullmatch("[0-9]{1,9}", start) else 1
        for number, item in enumerate(numbered.find_all("li", recursive=False), first):
            item["data-bullet"] = f"{number}. "
    converter: Any = _Converter(heading_style="atx", escape_asterisks=False, escape_underscores=False)
    text: str = converter.process_tag(content, parent_tags=set())
    return text.replace("\xa0", " ").replace("\xad", "").replace("\u200b", "").strip()


def _frames_code(table: Tag) -> bool:
    return table.find("pre") is not None and len(table.find_all("tr", limit=2)) == 1


def _span(cell: Tag, attribute: str) -> int:
    value = str(cell.get(attribute))
    return min(int(value), limits.TABLE_SPAN) if re.fullmatch(r"[1-9][0-9]{0,5}", value) else 1


class _Converter(MarkdownConverter):
    """Leaves out the marks that would split a phrase for a search: emphasis, and the addresses of local links."""

    def _bare(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return text

    convert_b = convert_strong = convert_i = convert_em = _bare

    def escape(self, text: str, parent_tags: set[str]) -> str:
        return re.sub(r"^( ?)(#{1,6} |```|~~~)", r"\1\\\2", re.sub(r"[ \n]+", " ", text))

    def convert_a(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address, label = str(el.get("href")), text.strip()
        if not address.startswith(("http://", "https://")) or label in ("", address) or "\n" in label:
            return text
        return text if parent_tags & {"_noformat", "_inline"} else text.replace(label, f"[{label}]({address})", 1)

    def convert_img(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # An empty `alt` says that the image is decoration.
        return str(el.get("alt", unread_mark("image")))

    def convert_svg(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """One without text is an icon, unless it says otherwise."""
        if el.get("role") != "img" and not el.find(["text", "foreignobject", "desc"]):
            return ""
        labels = el.find_all(["title", "desc", "text", "foreignobject"])
        words = " ".join(label.get_text(" ") for label in labels) or str(el.get("aria-label", ""))
        return unread_mark("image", words)

    def convert_iframe(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        address = str(el.get("src") or el.get("data") or "")
        words = f"{el.get('title') or el.get('aria-label') or ''} {'' if address.startswith('data:') else address}"
        return unread_mark("embedded content", words) + ("" if el.name == "iframe" else text)

    convert_object = convert_embed = convert_video = convert_audio = convert_canvas = convert_iframe

    def convert_input(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        """A checkbox with an id and a class is a theme's switch for a menu."""
        if el.get("type") == "checkbox" and not (el.has_attr("id") and el.has_attr("class")):
            return "[x] " if el.has_attr("checked") else "[ ] "
        return str(el.get("value", "")) if el.get("type", "text") in ("text", "number", "date", "url", "email") else ""

    def convert_select(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        options = el.find_all("option", selected=True) or el.find_all("option")
        return " / ".join(option.get_text().strip() for option in options)

    def convert_sup(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        return f"^{text}" if re.fullmatch(r"[-+\u2212]?(?:[\d.]+|[a-z])", text) else text

    def convert_pre(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        if not text.strip() or parent_tags & {"pre", "_inline"}:
            return text
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
        code = text.strip("\n").rstrip()
        return f"\n\n{fence}\n{code}\n{fence}\n\n"

    def convert_li(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        bullet = str(el.get("data-bullet", "- "))
        return bullet + textwrap.indent(text.strip(), " " * len(bullet)).lstrip() + "\n" if text.strip() else ""

    def convert_td(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        # Rows are put together by the table, which alone knows what spans them.
        el["data-text"] = " ".join(text.split()).replace("|", "\\|")
        return "" if "table" in parent_tags else f"{text} "

    convert_th = convert_td
    convert_tr = _bare

    def convert_table(self, el: Tag, text: str, parent_tags: set[str]) -> str:
        rows: list[dict[int, str]] = []
        spanning: dict[int, tuple[int, str]] = {}
        cells = el.find_all(["td", "th"])
        for index, cell in enumerate(cells):
            if not index or cell.find_parent("tr") is not cells[index - 1].find_parent("tr"):
                rows.append({column: value for column, (last, value) in spanning.items() if last > len(rows)})
                column = 0
            while column in rows[-1]:
                column += 1
            value = str(cell.get("data-text", ""))
            for _ in range(_span(cell, "colspan")):
                rows[-1][column] = value
                spanning[column] = len(rows) + _span(cell, "rowspan") - 1, value
                column, value = column + 1, ""
        rows = [row for row in rows if any(row.values())]
        if rows:
            width = max(max(row) for row in rows) + 1
            rows[0].setdefault(width - 1, "")
            rows.insert(1, dict.fromkeys(range(width), "---"))
        lines = ("| " + " | ".join(row.get(at, "") for at in range(max(row) + 1)) + " |\n" for row in rows)
        return f"\n\n{text.strip()}\n\n{''.join(lines)}\n"


def _write_equations(page: Tag) -> None:
    for script in page.find_all("script", type=re.compile("^math/")):
        script.replace_with(str(script.string or ""))
    for math in page.find_all(re.compile(r"^(?:\w+:)?math$")):
        text = mathml_equation(math).strip() or str(math.get("alttext", ""))
        # Pages hide the MathML and show a drawing of it, which is in turn hidden from screen readers.
        holder = math.parent
        if holder and holder.name in ("span", "mjx-assistive-mml") and _length(holder) == _length(math):
            holder.attrs = {}
        math.replace_with(f" {text} " if math.get("display") == "block" else text)


def _drop(root: Tag, unwanted: Callable[[Tag], bool]) -> None:
    pending = [root]
    while pending:
        parent = pending.pop()
        for index, child in reversed(list(enumerate(parent.contents))):
            if not isinstance(child, Tag):
                continue
            if unwanted(child):
                child.extract(index)
            else:
                pending.append(child)


def _content(page: Tag) -> Tag:
    """The part that the page marks as its main one, if it has just one and that has text."""
    marked = page.find_all("main") or page.find_all(role="main")
    return marked[0] if len(marked) == 1 and _length(marked[0]) else page


def _drop_links_above_title(page: Tag, page_length: int) -> None:
    """A page that marks nothing still puts its menus before its title."""
    title = page.find("h1")
    for holder in (title, *title.parents) if title else ():
        for block in holder.find_previous_siblings(["div", "ul", "table"]):
            is_header = "header" in str(block.get("id")).lower() and _length(block) < page_length / 2
            if (is_header or _is_mostly_links(block)) and not block.find("pre"):
                block.extract()


def _is_unseen(tag: Tag) -> bool:
    if tag.name in _NOT_TEXT or _CONTROL_CLASSES.intersection(tag.get_attribute_list("class")):
        return True
    if tag.name == "noscript":
        return not _length(tag) or "javascript" in tag.get_text().lower()
    if tag.name == "a":
        return "#" in str(tag.get("href")) and tag.get_text().strip(" \n\u200b") in ("¶", "#", "§", "🔗")
    if tag.name == "button":
        return tag.find_parent(_HEADINGS) is None and not tag.has_attr("aria-expanded")
    # Scripts reveal a hidden body, and the reader opens a closed tab.
    if tag.name in ("html", "body", "main") or tag.get("role") == "tabpanel" or tag.get("hidden") == "until-found":
        return False
    return (
        tag.has_attr("hidden") or tag.get("aria-hidden") == "true" or bool(_HIDDEN_STYLE.search(str(tag.get("style"))))
    )


def _is_boilerplate(tag: Tag, page_length: int) -> bool:
    if tag.name in ("nav", "dialog") or tag.get("role") in _BOILERPLATE_ROLES:
        return _length(tag) < page_length
    if tag.name in ("header", "footer", "aside"):
        # Within an article these hold its title, its notes and its warnings.
        if tag.find_parent(["article", "section", "main", "blockquote"]) or tag.find_parent(role="main"):
            return False
        if _NOTE.search(f"{tag.get('class')} {tag.get('role')}"):
            return False
        if tag.name == "header" and (heading := tag.find("h1")):
            return any(other is not heading for other in tag.find_all_next("h1", limit=2))
        return _length(tag) < page_length and not tag.find("pre")
    if tag.name not in ("div", "ul", "table", "td", "section", "a"):
        return False
    names = [str(name).lower() for name in (*tag.get_attribute_list("class"), tag.get("id")) if name]
    if not any(_BOILERPLATE_NAME.fullmatch(name) for name in names):
        return False
    # A name is weak evidence: a wrapper can bear it, and so can a section about menus.
    heading = tag.find(_HEADINGS)
    if heading and heading.get_text().strip().lower() == str(tag.get("id")).lower().replace("-", " "):
        return False
    length = _length(tag)
    return (
        not tag.find(["h1", "pre"])
        and length < page_length
        and (length < page_length / 2 or _is_mostly_links(tag) or length < _SHORT_LENGTH)
    )


def _is_mostly_links(tag: Tag) -> bool:
    return sum(map(_length, tag.find_all("a"))) > _length(tag) / 2


def _length(tag: Tag) -> int:
    return sum(map(len, tag.stripped_strings))
