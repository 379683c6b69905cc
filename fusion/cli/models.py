import click

from fusion.cli.common import json_option, print_json, print_table, say
from fusion.harness import model_lists, providers
from fusion.store import settings
from fusion.store.database import open_database


@click.command()
@click.argument("provider", required=False)
@json_option
def models(provider: str | None, as_json: bool) -> None:
    """List the models of PROVIDER, or of every provider that has a key or an address."""
    open_database()
    if provider:
        lists = [model_lists.read(providers.named(provider))]
    else:
        lists = model_lists.gather(model_lists.set_up(settings.of(None).model))
    if as_json:
        print_json([each for found in lists for each in found.documents])
    else:
        print_table([model] for found in lists for model in found.models)
    for found in lists:
        if not found.names:
            say(found.problem or f"{found.provider.name} lists no models.", err=True)
    if not lists:
        say("No provider has a key or an address yet. Add one in Settings, or name a provider.", err=True)
    if any(found.problem for found in lists):
        raise click.exceptions.Exit(1)
