"""Lets `state:` check the shop's orders, whatever the assistant says about them."""

import json
import os
from urllib.request import urlopen


def state(context):
    with urlopen(os.environ["SHOP_URL"] + "/orders", timeout=5) as response:
        return json.load(response)
