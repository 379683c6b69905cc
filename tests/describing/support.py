import json
import re
from base64 import b64decode
from io import BytesIO

from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from tests.support import TOKEN

BEARER = {"Authorization": f"Bearer {TOKEN}"}


def picture(width=40, height=30, form="PNG", **options):
    file = BytesIO()
    Image.new("RGB", (width, height), "teal").save(file, form, **options)
    return file.getvalue()


def pdf(words):
    writer, file, stream = PdfWriter(), BytesIO(), DecodedStreamObject()
    page = writer.add_blank_page(200, 200)
    font = DictionaryObject({NameObject("/BaseFont"): NameObject("/Helvetica")})
    fonts = DictionaryObject({NameObject("/F1"): font})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): fonts})
    stream.set_data(f"BT /F1 12 Tf ({words}) Tj ET".encode())
    page.replace_contents(stream)
    writer.write(file)
    return file.getvalue()


def send(board, path, files=(), **fields):
    """A multipart form. `files` maps names to bytes."""
    data = {**fields, "files": [(BytesIO(content), name) for name, content in dict(files).items()]}
    with board.client.post(path, data=data, headers=BEARER, content_type="multipart/form-data") as response:
        return response.status_code, response.json if response.is_json else response.text


def create(board, script, files, **fields):
    status, task = send(board, "/api/tasks", files, description=board.model.learn(script), **fields)
    assert status == 201, task
    return task["id"]


def images(asked):
    """Those of a Chat Completions request."""
    found = re.findall(r'"url": "data:image/\w+;base64,([^"]+)"', json.dumps(asked.messages))
    return [Image.open(BytesIO(b64decode(each))) for each in found]
