"""The agent's three tools. Pipecat makes each schema from the signature and the docstring."""

from pipecat.services.llm_service import FunctionCallParams

FORECASTS = {"boston": ("cloudy", 48), "miami": ("sunny", 84), "seattle": ("rainy", 52)}


async def get_weather(params: FunctionCallParams, city: str, day: str | None = None) -> None:
    """Get the weather in a city.

    Args:
        city: The city's name.
        day: YYYY-MM-DD, or today if left out.
    """
    if city.lower() not in FORECASTS:
        await params.result_callback({"error": f"unknown city: {city}"})
        return
    conditions, temperature = FORECASTS[city.lower()]
    forecast = {"conditions": conditions, "temperature": temperature, "unit": "fahrenheit"}
    await params.result_callback({"city": city, "day": day, **forecast})


async def set_timer(params: FunctionCallParams, duration_seconds: int, label: str | None = None) -> None:
    """Start a countdown timer.

    Args:
        duration_seconds: Its length.
        label: Its name, such as pasta.
    """
    await params.result_callback({"duration_seconds": duration_seconds, "label": label})


async def add_to_shopping_list(params: FunctionCallParams, items: list[str]) -> None:
    """Add items to the shopping list.

    Args:
        items: What to add.
    """
    await params.result_callback({"added": items})


TOOLS = [get_weather, set_timer, add_to_shopping_list]
