"""Writes an equation, in Word's markup or in MathML, on one line: `(a+b)/2`, `x^2`, `√(x)`."""

import re
from xml.etree.ElementTree import Element

from bs4 import Tag

_WORD_SCRIPTS = {"sSub", "sSup", "sSubSup", "limLow", "limUpp"}
_MATHML_SCRIPTS = {"msub": "_", "munder": "_", "msup": "^", "mover": "^", "msubsup": "_^", "munderover": "_^"}


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """In whichever namespace."""
    values = {} if element is None else element.attrib
    return next((value for key, value in values.items() if key.rpartition("}")[2] == name), default)


def word_equation(element: Element) -> str:
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name in ("del", "moveFrom") or name.endswith("Pr"):
        return ""
    children = [(local_name(child), word_equation(child)) for child in element]
    parts = dict(children)
    items = [text for child, text in children if not child.endswith("Pr")]
    base = parts.get("e", "")
    scripts = _script("_", parts.get("sub", "")) + _script("^", parts.get("sup", ""))

    def setting(key: str, default: str) -> str:
        return attribute(element.find(f"{{*}}{name}Pr/{{*}}{key}"), "val", default)

    if name in _WORD_SCRIPTS:
        return _grouped(base) + scripts + _script("_" if name == "limLow" else "^", parts.get("lim", ""))
    match name:
        case "f":
            return _fraction(parts.get("num", ""), parts.get("den", ""), has_bar=setting("type", "") != "noBar")
        case "rad":
            return _root(base, parts.get("deg", ""))
        case "sPre":
            return f"{scripts} {base}"
        case "nary":
            return f"{setting('chr', '∫')}{scripts} {base}"
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(items) + setting("endChr", ")")
        case "func":
            return f"{parts.get('fName', '')} {_grouped(base)}"
        case "acc":
            return _grouped(base) + setting("chr", "\u0302")
        case "bar":
            return _grouped(base) + "\u0305"
        case "mr":
            return ", ".join(items)
        case "m" | "eqArr" | "oMathPara":
            return "; ".join(items)
    return "".join(items)


def mathml_equation(tag: Tag) -> str:
    name = tag.name.rpartition(":")[2]
    if name.startswith("annotation") or name == "mphantom":
        return ""
    items = [mathml_equation(child) for child in tag.children if isinstance(child, Tag)]
    if not items:
        # MathML has invisible signs for a product and a call.
        text = re.sub("[\u2061-\u2064]", " ", tag.get_text().strip())
        return f" {text} " if name == "mtext" else text
    if signs := _MATHML_SCRIPTS.get(name):
        return _grouped(items[0]) + "".join(map(_script, signs, items[1:]))
    match name:
        case "mfrac":
            return _fraction(items[0], "".join(items[1:]), has_bar=tag.get("linethickness") not in ("0", "0px"))
        case "msqrt":
            return _root("".join(items), "")
        case "mroot":
            return _root(items[0], "".join(items[1:]))
        case "mfenced":
            return f"{tag.get('open', '(')}{', '.join(items)}{tag.get('close', ')')}"
        case "mtr":
            return ", ".join(items)
        case "mtable":
            return "; ".join(items)
    return "".join(items)


def _fraction(above: str, below: str, has_bar: bool) -> str:
    """In brackets, since `1/2x` would say something else."""
    return f"({_grouped(above)}/{_grouped(below)})" if has_bar else f"{above}; {below}"


def _root(base: str, degree: str) -> str:
    return f"root({degree}, {base})" if degree else f"√({base})"


def _script(sign: str, text: str) -> str:
    return f"{sign}{_grouped(text)} " if text else ""


def _grouped(text: str) -> str:
    text = text.strip()
    return text if re.fullmatch(r"[\d.]*|[^\W\d]+|.|\([^()]*\)", text) else f"({text})"
