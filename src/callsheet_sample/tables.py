"""The bundled facts. The weather and the scores are made up, and the same on every date."""

from typing import NamedTuple


class Weather(NamedTuple):
    fahrenheit: int
    conditions: str


class Game(NamedTuple):
    sport: str
    opponent: str
    scored: int
    conceded: int


class Unit(NamedTuple):
    """A value in this unit is `value * scale + offset` in the base unit of its kind."""

    kind: str
    scale: float
    aliases: tuple[str, ...]  # The singular comes first.
    offset: float = 0


CITIES = {
    "Atlanta": Weather(73, "humid"),
    "Austin": Weather(91, "sunny"),
    "Berlin": Weather(52, "overcast"),
    "Boston": Weather(50, "cloudy"),
    "Chicago": Weather(41, "windy"),
    "Dallas": Weather(88, "clear"),
    "Denver": Weather(32, "snowy"),
    "Houston": Weather(84, "stormy"),
    "London": Weather(55, "drizzly"),
    "Los Angeles": Weather(77, "sunny"),
    "Miami": Weather(86, "sunny"),
    "New York": Weather(59, "partly cloudy"),
    "Paris": Weather(63, "clear"),
    "Phoenix": Weather(104, "dry"),
    "San Francisco": Weather(61, "foggy"),
    "Seattle": Weather(54, "rainy"),
    "Sydney": Weather(79, "sunny"),
    "Tokyo": Weather(68, "clear"),
    "Toronto": Weather(37, "cloudy"),
}

TEAMS = {
    "Boston Bruins": Game("hockey", "Montreal Canadiens", 3, 1),
    "Boston Celtics": Game("basketball", "Brooklyn Nets", 118, 104),
    "Boston Red Sox": Game("baseball", "Baltimore Orioles", 2, 5),
    "Carolina Panthers": Game("football", "Atlanta Falcons", 17, 24),
    "Chicago Bulls": Game("basketball", "Detroit Pistons", 99, 101),
    "Chicago Cubs": Game("baseball", "Milwaukee Brewers", 7, 6),
    "Dallas Cowboys": Game("football", "Philadelphia Eagles", 20, 27),
    "Florida Panthers": Game("hockey", "Tampa Bay Lightning", 4, 2),
    "Golden State Warriors": Game("basketball", "Sacramento Kings", 121, 115),
    "Kansas City Chiefs": Game("football", "Denver Broncos", 31, 17),
    "Los Angeles Dodgers": Game("baseball", "Colorado Rockies", 8, 1),
    "Los Angeles Lakers": Game("basketball", "Phoenix Suns", 112, 108),
    "New York Giants": Game("football", "Washington Commanders", 21, 14),
    "New York Knicks": Game("basketball", "Miami Heat", 105, 110),
    "New York Yankees": Game("baseball", "Toronto Blue Jays", 6, 3),
    "San Francisco Giants": Game("baseball", "San Diego Padres", 5, 3),
    "Seattle Seahawks": Game("football", "Arizona Cardinals", 28, 10),
}

UNITS = {
    "millimeters": Unit("length", 0.001, ("millimeter", "millimetre", "millimetres", "mm")),
    "centimeters": Unit("length", 0.01, ("centimeter", "centimetre", "centimetres", "cm")),
    "meters": Unit("length", 1, ("meter", "metre", "metres", "m")),
    "kilometers": Unit("length", 1000, ("kilometer", "kilometre", "kilometres", "km")),
    "inches": Unit("length", 0.0254, ("inch",)),
    "feet": Unit("length", 0.3048, ("foot", "ft")),
    "yards": Unit("length", 0.9144, ("yard", "yd")),
    "miles": Unit("length", 1609.344, ("mile", "mi")),
    "grams": Unit("weight", 1, ("gram", "g")),
    "kilograms": Unit("weight", 1000, ("kilogram", "kilo", "kilos", "kg")),
    "ounces": Unit("weight", 28.349523125, ("ounce", "oz")),
    "pounds": Unit("weight", 453.59237, ("pound", "lb", "lbs")),
    "milliliters": Unit("volume", 1, ("milliliter", "millilitre", "millilitres", "ml")),
    "liters": Unit("volume", 1000, ("liter", "litre", "litres", "l")),
    "teaspoons": Unit("volume", 4.92892159375, ("teaspoon", "tsp")),
    "tablespoons": Unit("volume", 14.78676478125, ("tablespoon", "tbsp")),
    "fluid ounces": Unit("volume", 29.5735295625, ("fluid ounce", "fl oz")),
    "cups": Unit("volume", 236.5882365, ("cup",)),
    "pints": Unit("volume", 473.176473, ("pint",)),
    "quarts": Unit("volume", 946.352946, ("quart",)),
    "gallons": Unit("volume", 3785.411784, ("gallon",)),
    "seconds": Unit("time", 1, ("second", "sec", "secs")),
    "minutes": Unit("time", 60, ("minute", "min", "mins")),
    "hours": Unit("time", 3600, ("hour", "hr", "hrs")),
    "days": Unit("time", 86400, ("day",)),
    "celsius": Unit("temperature", 1, ("centigrade", "c")),
    "fahrenheit": Unit("temperature", 5 / 9, ("f",), -160 / 9),
    "kelvin": Unit("temperature", 1, (), -273.15),
}

UNIT_NAMES = {alias: name for name, unit in UNITS.items() for alias in (name, *unit.aliases)}


def teams_called(name: str) -> list[str]:
    """The teams that `name` could mean: "Panthers" gives two."""
    words = set(name.lower().split()) - {"the"}
    return [team for team in TEAMS if words and words <= set(team.lower().split())]
