"""Pictures, made ready for a model that can see."""

import base64
import io

from PIL import Image, ImageOps

from memory.documents.structure import Parsed, Picture

LONGEST_SIDE = 1600


def read_image(content: bytes) -> Parsed:
    image = Image.open(io.BytesIO(content), formats=["PNG", "JPEG", "GIF", "WEBP"])
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    return Parsed([Picture(data_url(Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)))])


def data_url(image: Image.Image) -> str:
    file = io.BytesIO()
    image.convert("RGB").save(file, "JPEG", quality=90)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
