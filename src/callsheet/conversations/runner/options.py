"""The options of a run: which cases are selected, and how they are run."""

from msgspec import Struct
from msgspec.structs import replace

from callsheet.conversations.voice.options import SpeechOptions
from callsheet.model.results import Policy
from callsheet.plugins.target import Capabilities

DEFAULT_JOBS = 4
DEFAULT_TIMEOUT = 60.0


class Selection(Struct, frozen=True, kw_only=True):
    """Each filter's values are a union, and different filters intersect."""

    indices: tuple[int, ...] = ()
    commands: tuple[str, ...] = ()  # Tools or categories.
    words: tuple[str, ...] = ()
    failed: bool = False
    shard: tuple[int, int] | None = None  # (I, N), with I from 1.

    @property
    def is_everything(self) -> bool:
        return self == Selection()


class RunOptions(Struct, frozen=True, kw_only=True):
    jobs: int | None = None
    timeout: float = DEFAULT_TIMEOUT
    repeat: int | None = None
    warm_up: bool = False
    blame: bool = True
    judge: str | None = None  # A target, as `--target` takes it.
    speech: SpeechOptions = SpeechOptions()
    policy: Policy = Policy()
    judge_model: str | None = None
    user: str | None = None  # The target that plays simulated users, in place of the default user.
    user_model: str | None = None

    def on(self, target: Capabilities) -> "RunOptions":
        """A target that is phoned always gets speech, so it implies `--full`."""
        if target.speaks:
            return replace(self, speech=replace(self.speech, target_speaks=True))
        return replace(self, speech=replace(self.speech, full=True)) if target.is_live else self
