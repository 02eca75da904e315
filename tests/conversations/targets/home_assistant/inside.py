"""The set-up module of the instance that the exchanges are recorded from. It runs inside Home Assistant."""

import runpy

from homeassistant.components import conversation
from homeassistant.helpers import intent, llm

from __main__ import create_token  # The process runs benchmarks/servers/home_assistant_server.py.


class Agent(conversation.ConversationEntity):
    """Stands in for a language model, and uses Home Assistant's own log and tools as one does."""

    supported_languages = "*"
    _attr_name = "Scripted"

    async def _async_handle_message(self, user_input, chat_log):
        verb, _, name = user_input.text.partition(" ")
        response = intent.IntentResponse(language="en")
        if verb == "crash":
            response.async_set_error(intent.IntentResponseErrorCode.UNKNOWN, "Cannot reach the model")
            return conversation.ConversationResult(response, chat_log.conversation_id)
        await chat_log.async_provide_llm_data(user_input.as_llm_context("test"), "assist")
        if verb == "start":
            call = llm.ToolInput("intent__HassTurnOn", {"name": name, "domain": ["switch"]})
            thinking = conversation.AssistantContent(self.entity_id, None, "A switch.", [call])
            async for _ in chat_log.async_add_assistant_content(thinking):
                pass
        elif verb == "sneak":
            target = {"entity_id": name}
            await self.hass.services.async_call("switch", "turn_on", target, True, user_input.context)
        words = "Which one?" if verb == "ask" else "All done."
        chat_log.async_add_assistant_content_without_tools(
            conversation.AssistantContent(self.entity_id, words)
        )
        return conversation.async_get_result_from_chat_log(user_input, chat_log)


class UnloggedAgent(Agent):
    _attr_name = "Unlogged"

    async def async_process(self, user_input):
        response = intent.IntentResponse(language="en")
        response.async_set_speech("All done.")
        return conversation.ConversationResult(response, "its-own-id")


async def async_setup(hass, data):
    await runpy.run_path(data["devices"])["async_setup"](hass, {})
    await hass.data["entity_components"]["conversation"].async_add_entities([Agent(), UnloggedAgent()])
    return {"guest_token": await create_token(hass, "Guest", "system-users")}
