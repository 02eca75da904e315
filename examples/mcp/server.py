"""An MCP server, standing in for yours."""

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("weather")
FAHRENHEIT = {"miami": 86, "boston": 41}


@server.tool()
def get_weather(city: str, day: str | None = None) -> dict:
    """Get the weather in a city."""
    if city.lower() not in FAHRENHEIT:
        raise ToolError(f"there is no station in {city}")
    return {"city": city, "temperature": FAHRENHEIT[city.lower()], "unit": "fahrenheit"}


server.run()
