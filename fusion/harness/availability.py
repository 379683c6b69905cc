"""Whether a project's agents can call a model now. It must stay quick, and must not import pydantic-ai."""

import time

from fusion.errors import BadInput
from fusion.harness import backoff, providers
from fusion.store.settings import Settings


def obstacle(project_id: int, settings: Settings, now: float) -> str | None:
    """A sentence for the cards that have to wait, or None."""
    try:
        endpoint = providers.endpoint(settings.model)
    except BadInput as missing:
        return str(missing)
    if wait := backoff.current(endpoint.provider.id, now):
        return f"{wait.cause} Trying again at {time.strftime('%H:%M:%S', time.localtime(wait.until))}."
    return None
