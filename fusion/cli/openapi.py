import click

from fusion.cli.common import print_json
from fusion.store.database import open_database


@click.command()
def openapi() -> None:
    """Print the API's OpenAPI document."""
    from fusion import wiring
    from fusion.web.openapi import document

    open_database()
    print_json(document(wiring.create_app()))
