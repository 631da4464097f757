"""What a model's tokens cost."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated, TypeVar

from msgspec import Meta, Struct

if TYPE_CHECKING:
    import polars as pl

PerMillion = Annotated[float, Meta(ge=0, le=1e9, description="US dollars per million tokens")]
Count = TypeVar("Count", float, "pl.Expr")


class Price(Struct, frozen=True, forbid_unknown_fields=True):
    input: PerMillion
    output: PerMillion

    def of(self, input_tokens: Count, output_tokens: Count) -> Count:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


FREE = Price(0.0, 0.0)


def listed_price(price_list: str, model: str) -> Price | None:
    """From the copy of the list that genai-prices ships, with no discount for caching or the time of day."""
    from genai_prices import Usage, calc_price

    today = datetime.now(UTC)
    try:
        quotes = [
            calc_price(
                Usage(input_tokens=1000, output_tokens=1000),
                model,
                provider_id=price_list,
                genai_request_timestamp=today.replace(hour=hour),
            )
            for hour in range(0, 24, 2)
        ]
    except LookupError:
        return None
    price = Price(
        float(max(quote.input_price for quote in quotes) * 1000),
        float(max(quote.output_price for quote in quotes) * 1000),
    )
    # An entry with no figures stands for an unknown price as often as for a free model.
    return None if price == FREE else price
