"""What a file is, judged by its bytes, and the forms in which people and models see it.

Pillow and pypdf load on first use.
"""

import codecs
import math
from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum
from io import BytesIO
from typing import TYPE_CHECKING

from fusion.errors import BadInput
from fusion.harness.exhibits import Piece

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "BMP")
MOST_PIXELS = 80_000_000
THUMBNAIL_EDGE = 480

# Every provider takes a PNG or a JPEG of this size, however many there are in a request.
LONGEST_EDGE = 2000
LARGEST_PNG = 1_000_000
PIXELS_A_TOKEN = 750
TALLEST_SHAPE = 2.5  # Shrunk whole, a taller screenshot could not be read.
MOST_STRIPS = 6

MOST_PAGES_SHOWN = 30
LARGEST_PDF_SHOWN = 8_000_000
TOKENS_A_PAGE = 2_500
MOST_PAGES_READ = 500


class Kind(StrEnum):
    IMAGE = "image"
    PDF = "pdf"
    TEXT = "text"
    OTHER = "other"


@dataclass(frozen=True)
class Nature:
    kind: Kind
    media_type: str
    thumbnail: bytes | None = None


def examine(name: str, data: bytes) -> Nature:
    if data.startswith(b"%PDF-"):
        return Nature(Kind.PDF, "application/pdf")
    if "\0" not in (start := text(data[:8000])) and start.count("\N{REPLACEMENT CHARACTER}") <= len(start) / 20:
        return Nature(Kind.TEXT, "text/plain")
    from PIL import Image

    too_large = BadInput(f"{name} has over {MOST_PIXELS // 10**6} megapixels. Scale it down.", "IMAGE_TOO_LARGE")
    try:
        image = Image.open(BytesIO(data), formats=FORMATS)
        if image.width * image.height > MOST_PIXELS:
            raise too_large
        media_type = Image.MIME["JPEG" if image.format == "MPO" else str(image.format)]  # As phones write photos.
        small = _upright(image, THUMBNAIL_EDGE)
        small = small.crop((0, 0, small.width, min(small.height, 2 * small.width)))
        small.thumbnail((THUMBNAIL_EDGE, THUMBNAIL_EDGE))
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        return Nature(Kind.OTHER, "application/octet-stream")
    return Nature(Kind.IMAGE, media_type, _encoded(small, "JPEG"))


def text(data: bytes) -> str:
    is_wide = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data.decode("utf-16" if is_wide else "utf-8-sig", "replace")


def image_pieces(data: bytes) -> list[Piece]:
    """Upright, small enough for every provider, and without metadata such as where a photo was taken."""
    from PIL import Image

    image = _upright(Image.open(BytesIO(data), formats=FORMATS), LONGEST_EDGE)
    is_tall = image.height > max(LONGEST_EDGE, TALLEST_SHAPE * image.width)
    strips = min(math.ceil(image.height / max(LONGEST_EDGE, image.width)), MOST_STRIPS) if is_tall else 1
    height = math.ceil(image.height / strips)
    tops = range(0, image.height, height)
    return [_piece(image.crop((0, top, image.width, min(top + height, image.height)))) for top in tops]


def pdf_pieces(data: bytes) -> list[Piece]:
    """None if it is too long to show, or if a provider could not open it."""
    from pypdf import PdfReader

    with suppress(Exception):  # A damaged file makes pypdf raise errors of every kind.
        reader = PdfReader(BytesIO(data))
        if len(data) <= LARGEST_PDF_SHOWN and not reader.is_encrypted and len(reader.pages) <= MOST_PAGES_SHOWN:
            return [Piece("application/pdf", data, TOKENS_A_PAGE * len(reader.pages))]
    return []


def pdf_text(data: bytes) -> str:
    from pypdf import PdfReader

    try:
        pages = PdfReader(BytesIO(data)).pages
        read = [
            f"[Page {at} of {len(pages)}]\n{page.extract_text()}" for at, page in enumerate(pages[:MOST_PAGES_READ], 1)
        ]
    except Exception as error:
        raise BadInput(f"This PDF is damaged or locked: {error}") from error
    return "\n\n".join(read).encode(errors="replace").decode()


def _upright(image: "Image", edge: int) -> "Image":
    """On white, in RGB. A JPEG is decoded no larger than it needs to be for `edge`."""
    from PIL import Image, ImageOps

    image.draft("RGB", (edge, edge))
    ImageOps.exif_transpose(image, in_place=True)
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info.clear()
    return image


def _piece(image: "Image") -> Piece:
    image.thumbnail((LONGEST_EDGE, LONGEST_EDGE))
    tokens = math.ceil(image.width * image.height / PIXELS_A_TOKEN)
    if len(exact := _encoded(image, "PNG")) <= LARGEST_PNG:
        return Piece("image/png", exact, tokens)
    return Piece("image/jpeg", _encoded(image, "JPEG"), tokens)


def _encoded(image: "Image", form: str) -> bytes:
    file = BytesIO()
    image.save(file, form, quality=82, compress_level=3)
    return file.getvalue()
