"""What a server's error means: stop the run, try again, or fail this one request."""

import email.utils
import math
import re
import time
from collections.abc import Mapping

from beacof._errors import StopRun
from beacof._models.interface import OutOfTokens, OverCap, OverRate, Refused, Rejected, TooLong, Transient

_NO_CREDIT = re.compile(r"insufficient.(quota|balance|credit|funds)|credit balance", re.I)
_QUOTA = re.compile(r"exceeded your current quota", re.I)  # also said of quotas that renew each minute
_DAILY = re.compile(r"quotaId\W+\w*PerDay|limit: 0,|free-models-per-day")  # whatever delay is named
_OVER_RATE = re.compile(r"request too large", re.I)
_DELAY = re.compile(r"(?:retryDelay\W+|retry in )(\d+(?:\.\d+)?)s")
_CROWDED = "Context size has been exceeded"  # llama-server: by all the requests in flight together
_BAD_KEY = re.compile(
    r"api.?key.{0,20}(not valid|invalid|must be set)|(invalid|missing).{0,20}api.?key", re.I
)
_MODERATED = re.compile(r"moderat|flagged|content.?(policy|filter|management)", re.I)
_UPSTREAM = re.compile(r"provider returned error|provider_name", re.I)  # behind a gateway that took our key
_NO_MODEL = re.compile(r"model.{0,80}(not.found|not exist)|(unknown|invalid|no such) model", re.I)
_TOO_LONG = re.compile(
    r"context.?(length|size|window|limit)|(prompt|input) is too long|maximum model length|input length"
    r"|max_model_len|tokens \+ `?max_new_tokens|`inputs` must have less than|input token count.{0,20}exceeds",
    re.I,
)
_OVER_CAP = re.compile(
    r"max.?(new|output|completion)?.?tokens.{0,60}(too large|must be (<=|less)|maximum|at most|range)", re.I
)
_UNFINISHED = "ould not finish the message because max_tokens"
_SHOWN = 400  # characters


def failure(model: str, status: int, message: str, headers: Mapping[str, str], body: str = "") -> Exception:
    """The `body` is searched for a delay and for who is to blame, and is not shown."""
    said, whole = f"HTTP {status}: {message[:_SHOWN]}", f"{message} {body}"
    wait = _retry_after(headers, whole)
    if status == 429 and _DAILY.search(whole):
        return StopRun(f"Today's quota for {model} is used up ({said}). Raise it, or resume tomorrow.")
    if status in (413, 429) and _OVER_RATE.search(message) and "per min" in message:
        return OverRate(f"One request is more than the account's limit for {model} ({said}).")
    if status == 402 or _NO_CREDIT.search(message) or (_QUOTA.search(message) and wait is None):
        return StopRun(f"The quota for {model} is used up ({said}). Add credit, then resume.")
    if status in (400, 403, 422, 451) and _MODERATED.search(message):
        return Refused(f"{model} refused a request ({said}).")
    if status == 401 or (status == 403 and not _UPSTREAM.search(whole)) or _BAD_KEY.search(message):
        return StopRun(f"The server refused the API key for {model} ({said}). Set a valid key, then resume.")
    if status == 407:
        return StopRun(f"The proxy wants a login ({said}). Put it in HTTP_PROXY, or set NO_PROXY.")
    if status in (404, 405) or 300 <= status < 400 or (status != 429 and _NO_MODEL.search(message)):
        return StopRun(
            f"The server does not know {model} ({said}). Check the model's name, and --api-base, "
            "which for openai/ and hosted_vllm/ usually ends in /v1."
        )
    if _UNFINISHED in message:
        return OutOfTokens()
    if status == 413 or (status != 429 and _TOO_LONG.search(message) and _CROWDED not in message):
        return TooLong(f"The prompt is too long for {model} ({said}).")
    if status in (408, 409, 425, 429) or status >= 500:
        return Transient(said, throttled=status == 429, retry_after=wait)
    if _OVER_CAP.search(message):
        return OverCap(f"{model} cannot write a reply of that length ({said}).")
    return Rejected(f"{model} refused a request ({said}).")


def bad_certificate(model: str, cause: str) -> StopRun:
    return StopRun(
        f"No secure connection to the server for {model} ({cause[:_SHOWN]}). If its certificate is your "
        "organisation's own, name the authority's file in SSL_CERT_FILE; if it has none, use http://."
    )


def no_logprobs() -> StopRun:
    return StopRun(
        "This model gives no token probabilities, which reader=probe and estimator=logprob need; nor does "
        "one that must reason first. Start a run with the default reader and estimator, or use vLLM, "
        "llama-server or Ollama."
    )


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    value = headers.get("retry-after") or next(iter(_DELAY.findall(body)), "")
    try:
        seconds = float(value)
    except ValueError:
        date = email.utils.parsedate_tz(value)
        seconds = email.utils.mktime_tz(date) - time.time() if date else math.nan
    return max(seconds, 0.0) if math.isfinite(seconds) else None
