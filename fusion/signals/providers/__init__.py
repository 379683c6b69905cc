"""The services that can send signals."""

from fusion.signals.providers import datadog, github, gitlab, pagerduty, sentry, webhook

PROVIDERS = {each.PROVIDER.name: each.PROVIDER for each in (webhook, github, gitlab, sentry, datadog, pagerduty)}
