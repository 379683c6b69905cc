"""One streamed call to a model. All calls share one event loop, in a thread of its own."""

import asyncio
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import wait
from typing import Any

from pydantic_ai import exceptions as errors
from pydantic_ai.direct import model_request_stream
from pydantic_ai.messages import InstructionPart, ModelMessage, ModelRequest, ModelResponse
from pydantic_ai.models import ModelRequestParameters, StreamedResponse
from pydantic_ai.settings import ModelSettings
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.usage import RequestUsage

from fusion.errors import FusionError
from fusion.harness import sdks
from fusion.harness.failures import ContextFull, ProviderRefused, ProviderTrouble
from fusion.harness.loop import shared_loop
from fusion.harness.providers import Endpoint
from fusion.harness.tools import Tool
from fusion.stop import Stop
from fusion.store.settings import Thinking
from fusion.text import counted, one_line

DRAFT_EVERY = 0.1
LONGEST_CALL = 3600
LONGEST_GREETING = 50

# How llama.cpp and LM Studio say it. The library knows the words of the others.
_TOO_LONG = re.compile("exceeds the available context|[Cc]ontext size has been exceeded|than the context length")

_setting_up = threading.Lock()


def ask(
    endpoint: Endpoint,
    instructions: str,
    messages: Sequence[ModelMessage],
    tools: Sequence[Tool[Any]],
    stop: Stop,
    on_draft: Callable[[ModelResponse], None] = lambda draft: None,
    *,
    silence: float,
    thinking: Thinking = "",
    deadline: float = LONGEST_CALL,
    on_headers: Callable[[Mapping[str, str]], None] = lambda headers: None,
) -> ModelResponse:
    """Both listeners run in the calling thread, so they may use the database.

    `on_draft` gets the response so far while it streams in, and `on_headers` its headers however the call ends.
    """
    with _setting_up:
        loop, model = shared_loop(), sdks.model(endpoint)
    # Retrying is left to the shared back-off, which the card can show. `timeout` bounds each wait for bytes.
    settings = ModelSettings(cache=True, max_retries=0, timeout=silence, request_timeout=deadline)
    if thinking:
        settings["thinking"] = False if thinking == "off" else thinking
    parameters = ModelRequestParameters(
        instruction_parts=[InstructionPart(instructions)],
        function_tools=[
            ToolDefinition(name=tool.name, description=tool.description, parameters_json_schema=tool.schema)
            for tool in tools
        ],
    )
    streams: list[StreamedResponse] = []
    headers: dict[str, str] = {}

    async def call() -> ModelResponse:
        sdks.response_headers.set(headers)
        request = model_request_stream(model, messages, model_settings=settings, model_request_parameters=parameters)
        async with request as stream:
            streams.append(stream)
            async for _ in stream:
                pass
        return stream.get()

    async def draft() -> ModelResponse:
        return streams[0].get()

    answer = asyncio.run_coroutine_threadsafe(call(), loop)
    try:
        with stop.interrupts(answer.cancel):
            while not wait([answer], DRAFT_EVERY).done and not answer.cancelled():
                if streams:
                    on_draft(asyncio.run_coroutine_threadsafe(draft(), loop).result())
        return answer.result()
    except errors.AgentRunError as error:
        raise _explained(endpoint, error, silence, has_begun=bool(streams)) from error
    finally:
        answer.cancel()
        on_headers(headers.copy())


def check_ending(response: ModelResponse) -> None:
    """A refusal and a context that filled up meanwhile both arrive as ordinary responses."""
    details = response.provider_details or {}
    if details.get("finish_reason") == "model_context_window_exceeded":
        raise ContextFull("The model's context filled up while it answered.")
    if response.finish_reason == "content_filter" and not response.tool_calls:
        why = details.get("refusal") or details.get("block_reason") or details.get("finish_reason") or "no reason"
        advice = "Reword the task, or choose another model."
        raise FusionError(f"The model declined ({one_line(str(why), 300)}). {advice}", "MODEL_DECLINED")


def greet(endpoint: Endpoint) -> None:
    """The smallest call that shows that the address, the key and the model's name are right."""
    hello = [ModelRequest.user_text_prompt("Reply with the word: ready")]
    ask(endpoint, "You are a connection test.", hello, [], Stop(), silence=LONGEST_GREETING, deadline=LONGEST_GREETING)


def price(response: ModelResponse) -> float | None:
    if response.usage.cost is not None:
        return float(response.usage.cost)
    try:
        return float(response.cost().total_price)
    except (LookupError, ValueError):
        return None


def quote(endpoint: Endpoint, usage: RequestUsage) -> float | None:
    """What a call of this size costs."""
    with _setting_up:
        model = sdks.model(endpoint)
    return price(
        ModelResponse(
            [], usage=usage, model_name=model.model_name, provider_name=model.system, provider_url=model.base_url
        )
    )


def _explained(endpoint: Endpoint, error: errors.AgentRunError, silence: float, *, has_begun: bool) -> FusionError:
    name, said = endpoint.provider.name, _providers_words(error)
    if endpoint.key:
        said = said.replace(endpoint.key, "[the key]")
    said = one_line(said, 300).rstrip(".")
    status = error.status_code if isinstance(error, errors.ModelHTTPError) else 0
    match error:
        case _ if isinstance(error, errors.ModelContextWindowExceededError) or _TOO_LONG.search(said):
            return ContextFull(f"The request is too long for {endpoint.name}: {said}.")
        case _ if isinstance(error, errors.ModelQuotaExceededError) or status == 402:
            return ProviderRefused(f"{name} says that the credit or quota is used up: {said}.")
        case _ if isinstance(error, errors.ModelAuthenticationError) or status in (401, 403):
            return ProviderRefused(f"{name} refused the key: {said}. Change it in Settings.")
        case _ if isinstance(error, errors.ModelNotFoundError) or status == 404:
            return ProviderRefused(f"{name} has no model {endpoint.model} at {endpoint.url}: {said}.")
        case errors.ModelRateLimitError() | errors.ModelOverloadedError():
            return ProviderTrouble(f"{name} is busy: {said}.", busy=True, retry_after=error.retry_after)
        case errors.ModelTimeoutError(phase="read"):
            quiet = f"{name} sent nothing for {counted(int(silence), 'second')} (silenceTimeout)."
            return ProviderTrouble(quiet, busy=False, cut_off=True)
        case errors.ModelConnectionError():
            lost = f"{name} cannot be reached at {endpoint.url}: {said}."
            return ProviderTrouble(lost, busy=False, cut_off=has_begun or error.phase == "read")
        case errors.ModelAPIError() if not isinstance(error, errors.ModelRequestRejectedError):
            busy, cut_off = status in (429, 529), has_begun or isinstance(error, errors.ModelRequestTimeout)
            return ProviderTrouble(f"{name} failed: {said}.", busy=busy, retry_after=error.retry_after, cut_off=cut_off)
    return FusionError(f"{name} rejected the request: {said}.", "MODEL_FAILED")


def _providers_words(error: errors.AgentRunError) -> str:
    body = getattr(error, "body", None)
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message")):
        body = inner
    return body if isinstance(body, str) and body else error.message
