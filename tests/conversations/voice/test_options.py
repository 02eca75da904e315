import math
import subprocess
import sys
from pathlib import Path

import pytest

from callsheet.conversations.voice.options import SpeechOptions, conditions
from callsheet.model.errors import UsageError

NOISE = Path("noise.wav")


def labels(**options):
    return [condition.label for condition in conditions(SpeechOptions(**options))]


def test_a_plain_run_has_one_condition_with_no_label():
    assert labels() == labels(full=True) == [""]


def test_each_voice_meets_each_noise_level_once():
    assert labels(full=True, voices=("a", "b", "a"), noise=NOISE, snrs=(math.inf, 7.5, 7.5)) == [
        "a, clean",
        "a, SNR 7.5 dB",
        "b, clean",
        "b, SNR 7.5 dB",
    ]
    assert labels(full=True, noise=NOISE, snrs=(0.0,)) == ["SNR 0 dB"]


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"voices": ("a",)}, "--voice only applies to a spoken run"),
        ({"noise": NOISE, "snrs": (5,)}, "--noise only applies to a spoken run"),
        ({"full": True, "noise": NOISE}, "--noise needs a level"),
        ({"full": True, "snrs": (5,)}, "--snr needs a noise"),
        ({"full": True, "noise": NOISE, "snrs": (math.nan,)}, "out of range"),
        ({"full": True, "noise": NOISE, "snrs": (-1e9,)}, "out of range"),
        ({"full": True, "voices": (" ",)}, "blank name"),
    ],
)
def test_senseless_combinations_are_refused(options, problem):
    with pytest.raises(UsageError, match=problem):
        labels(**options)


def test_a_text_run_imports_nothing_from_the_voice_extra():
    modules = (
        "callsheet.conversations.voice.loading, callsheet.conversations.checks.speech, "
        "callsheet.runs.analysis.speech"
    )
    script = f"import sys, {modules}; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
