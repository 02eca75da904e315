def toggle(power):
    if power == "on":
        return "off"
    return "on"
