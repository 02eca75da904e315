"""The tools and hooks of suite.yaml."""

lamps = {}


def before(case):
    lamps.clear()
    lamps.update(case.given)


def state(context):
    return dict(lamps)


def set_timer(seconds):
    return {"seconds": seconds}


def switch_lamp(room, power):
    lamps[room] = power
    return {room: power}


def unlock_door():
    raise RuntimeError("the lock is jammed")
