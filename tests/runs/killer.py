"""Runs `callsheet ARGS` in a child for each line of standard input, which says when to kill it.

A moment is a number of steps, "result" for just after the first result, or "never".
A step is a call or a return in Callsheet's own code, so a moment does not depend on the machine's speed.
Counting starts once the command has claimed its outputs, which is the first thing that it does.
Each answer is a line of JSON: how the child ended, its steps, and the results that it finished.
"""

import itertools
import json
import os
import signal
import sys
import threading
from pathlib import Path

import callsheet.cli

SOURCE = str(Path(callsheet.__file__).parent)


def run_until(moment, pipe):
    steps, is_counting = itertools.count(), False

    def tell(**news):
        os.write(pipe, json.dumps(news).encode() + b"\n")

    def watch(frame, event, _):
        nonlocal is_counting
        code = frame.f_code
        if event not in ("call", "return") or not code.co_filename.startswith(SOURCE):
            return
        if event == "return" and code.co_qualname == "RunRecorder.add":
            tell(finished=[result.key.id for result in frame.f_locals["results"]])
            if moment == "result":
                os.kill(os.getpid(), signal.SIGKILL)
        is_counting |= event == "return" and code.co_qualname == "claim_outputs"
        if is_counting and str(next(steps)) == moment:
            os.kill(os.getpid(), signal.SIGKILL)

    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    threading.setprofile(watch)
    sys.setprofile(watch)
    code = callsheet.cli.main(sys.argv[1:])
    sys.setprofile(None)
    tell(steps=next(steps))
    if moment != "never":  # This run took fewer steps than the one that was counted.
        os.kill(os.getpid(), signal.SIGKILL)
    return code


def main():
    # One whole run loads every module, so that the children start at once.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    callsheet.cli.main(sys.argv[1:])
    for line in sys.stdin:
        reading, writing = os.pipe()
        if not (child := os.fork()):
            os._exit(run_until(line.strip(), writing))
        os.close(writing)
        with os.fdopen(reading) as pipe:
            news = [json.loads(each) for each in pipe]
        answer = {
            "code": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]),
            "steps": sum(each.get("steps", 0) for each in news),
            "finished": [name for each in news for name in each.get("finished", ())],
        }
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
