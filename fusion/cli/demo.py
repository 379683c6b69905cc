import os
import shutil
import tempfile
from pathlib import Path

import click

from fusion import server
from fusion.cli.serve import announce, host_option
from fusion.demo import sample
from fusion.demo.chat_server import ChatServer
from fusion.demo.script import Script
from fusion.store.database import URL_VARIABLE, db, open_database


@click.command()
@host_option
@click.option("--port", default=4041, show_default=True, type=click.IntRange(0, 65535))
@click.option("--pace", default=1.5, type=click.FloatRange(0, 60), help="Seconds that the scripted model takes a turn.")
def demo(host: str, port: int, pace: float) -> None:
    """Watch tasks land in a throw-away repository. Needs no key."""
    folder, owner = Path(tempfile.mkdtemp(prefix="fusion-demo-")), os.getpid()
    os.environ["FUSION_HOME"] = str(folder / "data")
    os.environ.pop(URL_VARIABLE, None)
    try:
        open_database()
        model = ChatServer(Script(pace).answer)
        site = server.Site(host, server.listen(host, port), sample.BANNER, model.running)
        announce(site, sample.create(folder / "textkit", model.url))
        db.close()
        server.serve(site)
    finally:
        if os.getpid() == owner:  # Gunicorn's worker leaves through here too.
            shutil.rmtree(folder, ignore_errors=True)
