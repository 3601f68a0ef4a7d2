"""Reads a web page without its furniture."""

import re
from collections.abc import Callable

from bs4 import Tag

from codemoor import limits
from codemoor.knowledge.documents.equations import mathml_equation
from codemoor.knowledge.documents.markup import parse, to_markdown
from codemoor.knowledge.documents.records import Document, UnreadableError, without_bare_marks

_NOT_TEXT = {"head", "script", "style", "template"}
_FURNITURE_ROLES = {"navigation", "banner", "contentinfo", "complementary", "search", "dialog", "alertdialog"}
_FURNITURE_NAME = re.compile(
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
    _drop(content, lambda tag: _is_furniture(tag, length))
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


def _is_furniture(tag: Tag, page_length: int) -> bool:
    if tag.name in ("nav", "dialog") or tag.get("role") in _FURNITURE_ROLES:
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
    if not any(_FURNITURE_NAME.fullmatch(name) for name in names):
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
