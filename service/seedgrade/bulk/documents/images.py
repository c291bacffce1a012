"""Re-encodes students' images, so that only pixels are ever displayed."""

import base64
import io

lazy from PIL import Image, ImageOps

from seedgrade.bulk.documents.elements import DocumentError

MAX_IMAGE_PIXELS = 40_000_000
MAX_DISPLAY_SIDE = 1_600
_RASTER_FORMATS = ("PNG", "JPEG", "GIF", "WEBP")


def reencode_image(data: bytes) -> bytes:
    """Return a PNG of the image's first frame, on white, with no metadata.

    Raises:
        DocumentError: If `data` is not a PNG, JPEG, GIF or WebP image of at most
            `MAX_IMAGE_PIXELS` pixels.
    """
    size_error = DocumentError(f"The image is over the limit of {MAX_IMAGE_PIXELS:,} pixels.")
    try:
        with Image.open(io.BytesIO(data), formats=_RASTER_FORMATS) as image:
            if image.width * image.height > MAX_IMAGE_PIXELS:
                raise size_error
            image.thumbnail((MAX_DISPLAY_SIDE, MAX_DISPLAY_SIDE))
            return encode_png(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError, Image.DecompressionBombWarning:
        raise size_error from None
    except OSError, SyntaxError, ValueError:
        raise DocumentError("The image is damaged, or is not a PNG, JPEG, GIF or WebP.") from None


def reencode_base64_image(text: str) -> bytes:
    """Decode `text` from Base64, and re-encode it as `reencode_image` does."""
    try:
        data = base64.b64decode(text)
    except ValueError:
        raise DocumentError("The image is not valid Base64.") from None
    return reencode_image(data)


def encode_png(image: Image.Image) -> bytes:
    """Return the pixels of `image`, composited on white, as a PNG."""
    pixels = image.convert("RGBA")
    canvas = Image.new("RGB", pixels.size, "white")
    canvas.paste(pixels, mask=pixels)
    stream = io.BytesIO()
    canvas.save(stream, "PNG")
    return stream.getvalue()
