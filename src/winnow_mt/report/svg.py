"""What the figures share."""

from xml.etree.ElementTree import Element, SubElement, tostring

# Legible on light and dark pages.
INK, BLUE, GREY, ORANGE, GREEN, PURPLE = (
    "#7b8794",
    "#3d85d1",
    "#9aa5b199",
    "#d9730d",
    "#2f9e6e",
    "#a868d1",
)


def canvas(width: int, height: int) -> Element:
    frame = {"xmlns": "http://www.w3.org/2000/svg", "viewBox": f"0 0 {width} {height}"}
    style = {"font-family": "sans-serif", "font-size": "11", "fill": INK}
    return Element("svg", frame | style, width=str(width), height=str(height), role="img")


def draw(parent: Element, tag: str, text: str | None = None, /, **attributes: object) -> Element:
    values = {
        name.replace("_", "-"): f"{value:.1f}" if isinstance(value, float) else str(value)
        for name, value in attributes.items()
    }
    element = SubElement(parent, tag, values)
    element.text = text
    return element


def markup(figure: Element) -> str:
    return tostring(figure, "unicode") + "\n"
