"""When a provider is busy or down, every task that uses it waits together."""

from peewee import CharField, DoubleField, IntegerField, TextField

from fusion.store.database import Row, transaction

FIRST_WAIT = 1.0
LONGEST_GUESS = 300.0
LONGEST_WAIT = 24 * 3600.0


class ProviderBackoff(Row):
    provider = CharField(primary_key=True)
    until = DoubleField()
    strikes = IntegerField()
    cause = TextField()


def strike(provider: str, cause: str, retry_after: float | None, now: float) -> float:
    """Wait as long as the provider said, or else twice as long as last time. Returns when the wait ends."""
    with transaction():
        last = ProviderBackoff.with_id(provider)
        # Calls that were in flight together fail together, and count once.
        strikes = 0 if not last else last.strikes + (last.until <= now)
        guess = min(FIRST_WAIT * 2 ** min(strikes, 20), LONGEST_GUESS)
        until = max(now + min(max(retry_after or guess, FIRST_WAIT), LONGEST_WAIT), last.until if last else 0)
        ProviderBackoff.delete().where(ProviderBackoff.provider == provider).execute()
        ProviderBackoff.create(provider=provider, until=until, strikes=strikes, cause=cause)
    return until


def current(provider: str, now: float) -> ProviderBackoff | None:
    wait = ProviderBackoff.with_id(provider)
    return wait if wait and wait.until > now else None


def forgive(provider: str, now: float) -> None:
    """A call went through, so the next trouble starts from a short wait. A wait still in force stays."""
    ProviderBackoff.delete().where(ProviderBackoff.provider == provider, ProviderBackoff.until <= now).execute()
