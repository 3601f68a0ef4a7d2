"""Turns HTML into Markdown, for web pages and Word files alike."""

import re
import textwrap
import warnings
from typing import Any

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from markdownify import MarkdownConverter

from codemoor import limits
from codemoor.knowledge.documents.records import unread_mark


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
        # An empty description is the author's word that the image is decoration.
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
