"""A kitchen assistant in Pipecat, with a switch for each way of breaking it."""

import asyncio
import os
import re
from typing import Literal

from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import EndWorkerFrame, Frame, TranscriptionFrame, TTSSpeakFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.pipeline.worker import PipelineWorker
from pipecat.processors.aggregators.dtmf_aggregator import DTMFAggregator
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor
from pipecat.processors.frameworks.rtvi import RTVIFunctionCallReportLevel, RTVIObserverParams
from pipecat.services.openai.llm import OpenAILLMService
from pipecat.transports.base_transport import BaseTransport
from pipecat.turns.user_start import TranscriptionUserTurnStartStrategy, VADUserTurnStartStrategy
from pipecat.turns.user_stop import SpeechTimeoutUserTurnStopStrategy
from pipecat.turns.user_turn_strategies import UserTurnStrategies
from pipecat.workers.runner import WorkerRunner
from speech import Ears, Voice
from tools import TOOLS

Fault = Literal["deaf", "mute", "no-barge-in", "no-greeting", "slow-hearing"]
Report = RTVIFunctionCallReportLevel

GREETING = "Welcome to the kitchen."
PROMPT = "You are a kitchen assistant on a phone call. Answer in one short sentence."
SLOW_HEARING_SECONDS = 4.5


class Shortcuts(FrameProcessor):
    """What needs no model: minutes and # on the keypad ask for a timer, and "goodbye" ends the call."""

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, TranscriptionFrame):
            if keys := re.fullmatch(r"DTMF: (\d+)#", frame.text):
                frame.text = f"set a timer for {keys[1]} minutes"
            elif re.search(r"good.?bye", frame.text, re.IGNORECASE):
                await self.push_frame(TTSSpeakFrame("Thanks for calling."))
                await self.push_frame(EndWorkerFrame())
                return
        await self.push_frame(frame, direction)


def new_model() -> OpenAILLMService:
    return OpenAILLMService(
        base_url=os.environ["LLM_URL"],
        api_key=os.environ.get("LLM_KEY", "none"),
        settings=OpenAILLMService.Settings(
            model=os.environ.get("LLM_MODEL", "sample"), system_instruction=PROMPT
        ),
    )


async def take_call(
    transport: BaseTransport, fault: Fault | None, report: Report = Report.FULL, *, has_rtvi: bool = True
) -> None:
    """`report` says how much of each tool call the caller is told. A telephone line has no RTVI."""
    # Both take a while to make, and the sound of other calls must go on meanwhile.
    detector, model = await asyncio.to_thread(SileroVADAnalyzer), await asyncio.to_thread(new_model)
    may_interrupt = fault != "no-barge-in"
    turns = UserTurnStrategies(
        start=[
            VADUserTurnStartStrategy(enable_interruptions=may_interrupt),
            TranscriptionUserTurnStartStrategy(enable_interruptions=may_interrupt),
        ],
        stop=[SpeechTimeoutUserTurnStopStrategy()],
    )
    context = LLMContextAggregatorPair(
        LLMContext(tools=TOOLS),
        user_params=LLMUserAggregatorParams(vad_analyzer=detector, user_turn_strategies=turns),
    )
    stages = [
        transport.input(),
        DTMFAggregator(),
        Ears(is_deaf=fault == "deaf", delay=SLOW_HEARING_SECONDS if fault == "slow-hearing" else 0),
        Shortcuts(),
        context.user(),
        model,
        Voice(is_mute=fault == "mute"),
        transport.output(),
        context.assistant(),
    ]
    worker = PipelineWorker(
        Pipeline(stages),
        # Without this, Callsheet is told that a tool ran, but not which, nor with what.
        rtvi_observer_params=RTVIObserverParams(function_call_report_level={"*": report}),
    )

    async def greet(*_: object) -> None:
        if fault != "no-greeting":
            await worker.queue_frame(TTSSpeakFrame(GREETING))

    async def end(*_: object) -> None:
        await worker.cancel()

    if has_rtvi:
        worker.rtvi.add_event_handler("on_client_ready", greet)
    else:
        transport.add_event_handler("on_client_connected", greet)
    transport.add_event_handler("on_client_disconnected", end)
    runner = WorkerRunner(handle_sigint=False)
    await runner.add_workers(worker)
    await runner.run()
