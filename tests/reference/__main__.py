import json
import tempfile

from click.testing import CliRunner

from fusion.cli import main
from tests.reference import pages

with tempfile.TemporaryDirectory() as home:
    printed = CliRunner().invoke(main, ["openapi"], env={"FUSION_HOME": home, "FUSION_DATABASE_URL": None})
for path, text in pages(json.loads(printed.stdout)).items():
    path.write_text(text)
