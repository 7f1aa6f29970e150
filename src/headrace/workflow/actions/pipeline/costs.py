"""What the calls to models in a run have cost, going by the `usage` in its steps' results."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from math import inf

from headrace.workflow.values import Value, follow, parse_json

# Lobster's, in USD for a million tokens in and out.
_PRICES = {
    "claude-haiku-3-5": (0.8, 4.0),
    "claude-opus-4-20250514": (15.0, 75.0),
    "claude-sonnet-4-5-20250514": (3.0, 15.0),
    "gemini-1.5-flash": (0.075, 0.3),
    "gemini-1.5-pro": (1.25, 5.0),
    "gpt-3.5-turbo": (0.5, 1.5),
    "gpt-4-turbo": (10.0, 30.0),
    "gpt-4o": (2.5, 10.0),
    "gpt-4o-mini": (0.15, 0.6),
}
_PRICING = "LOBSTER_LLM_PRICING_JSON"
_TOKENS_IN = ("inputTokens", "input_tokens", "prompt_tokens")
_TOKENS_OUT = ("outputTokens", "output_tokens", "completion_tokens")


class Ledger:
    def __init__(self) -> None:
        self._millionths = 0.0
        self._warned: set[str] = set()

    @property
    def total(self) -> float:
        """In USD."""
        return self._millionths / 1e6

    def charge(self, json_value: Value, env: Mapping[str, str], warn: Callable[[str], None]) -> None:
        """For a step's `json`, or for each element of it. Each warning is given once."""

        def warn_once(message: str) -> None:
            if message not in self._warned:
                self._warned.add(message)
                warn(message)

        billed = list(filter(_is_billed, json_value if isinstance(json_value, list) else [json_value]))
        prices = _prices(env, warn_once) if billed else {}
        for item in billed:
            model = item.get("model")
            if not isinstance(model, str) or model not in prices:
                subject = (
                    f"the model `{model}`" if isinstance(model, str) else "a `usage` that has no `model` beside it"
                )
                warn_once(f"there is no price for {subject}, so it counts as free; prices go in {_PRICING}")
                continue
            for names, price in zip((_TOKENS_IN, _TOKENS_OUT), prices[model], strict=True):
                tokens = next((item["usage"][name] for name in names if item["usage"].get(name) is not None), 0)
                self._millionths += (_amount(tokens) or 0) * price


def _is_billed(item: Value) -> bool:
    if not isinstance(item, dict) or not isinstance(item.get("usage"), dict):
        return False
    # `cached` alone may be a provider's word for a call that it did charge for.
    return not (item.get("replayed") is True and item.get("cached") is True and "cacheKey" in item)


def _prices(env: Mapping[str, str], warn: Callable[[str], None]) -> dict[str, tuple[float, float]]:
    prices, table = dict(_PRICES), None
    with suppress(ValueError):
        table = parse_json(env.get(_PRICING, "").strip() or "{}")
    if not isinstance(table, dict):
        warn(f"{_PRICING} is not a JSON object, and is ignored")
        return prices
    for model, price in table.items():
        price_in, price_out = _amount(follow(price, ["input"])), _amount(follow(price, ["output"]))
        if price_in is None or price_out is None:
            warn(f"`{model}` in {_PRICING} needs an `input` and an `output` price, and is ignored")
        else:
            prices[model] = price_in, price_out
    return prices


def _amount(value: Value) -> float | None:
    with suppress(TypeError, ValueError, OverflowError):
        if 0 <= (number := float(value)) < inf:
            return number
    return None
