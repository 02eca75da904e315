import pytest
from lamp import toggle


def test_off():
    assert toggle("on") == "off"


def test_dimming():
    assert toggle("on") == "dim"


@pytest.mark.skip(reason="no colours yet")
def test_colour():
    assert toggle("red") == "off"
