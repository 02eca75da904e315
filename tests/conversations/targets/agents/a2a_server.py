"""A shop's agent, served by a2a-sdk. It reports calls and asks for approval as Google's ADK does."""

from a2a.helpers.proto_helpers import new_data_part, new_task_from_user_message, new_text_message
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, Part, TaskState
from starlette.applications import Starlette

from tests.conversations.targets.agents.servers import cut_before, served

USAGE = {"adk_usage_metadata": {"promptTokenCount": 10, "candidatesTokenCount": 2}}


def function(kind, **data):
    part = new_data_part(data)
    part.metadata.update({"adk_type": f"function_{kind}"})
    return part


class Shop(AgentExecutor):
    """It runs the method that the user's first word names. `refunded` has what it really did."""

    def __init__(self, *, reports=True, metadata=None):
        self.reports, self.metadata, self.refunded = reports, metadata, []
        self.last_order, self.waiting = {}, {}

    async def execute(self, context, event_queue):
        word, _, rest = context.get_user_input().partition(" ")
        if word == "ping":
            return await event_queue.enqueue_event(new_text_message("Pong."))
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        task = TaskUpdater(event_queue, context.task_id, context.context_id)
        await task.update_status(TaskState.TASK_STATE_WORKING, metadata=self.metadata)
        if go_on := self.waiting.pop(context.task_id, None):
            return await go_on(context.message.parts[0])
        return await getattr(self, word)(task, rest)

    async def cancel(self, context, event_queue):
        raise NotImplementedError

    async def tell(self, task, *parts, metadata=None):
        parts = [part for part in parts if self.reports or part.HasField("text")]
        if parts:
            message = task.new_agent_message(parts)
            await task.update_status(TaskState.TASK_STATE_WORKING, message, metadata=metadata)

    async def reply(self, task, words):
        """As a message, and again as an artifact that is cut in the middle of a word."""
        await self.tell(task, Part(text=words), metadata=USAGE)
        await task.add_artifact([Part(text=words[:5])], artifact_id="reply")
        await task.add_artifact([Part(text=words[5:])], artifact_id="reply", append=True, last_chunk=True)
        await task.complete()

    async def hello(self, task, _):
        await self.tell(task, Part(text="A secret plan.", metadata={"adk_thought": True}))
        await self.reply(task, "Hello there.")

    async def greet(self, task, _):
        await self.reply(task, "Hello there.")

    async def find(self, task, number):
        number = self.last_order[task.context_id] = int(number)
        made = function("call", id="c", name="find_order", args={"number": number})
        await self.tell(task, Part(text="Checking if it has shipped."), made, metadata=USAGE)
        if number == 0:
            return await task.failed(task.new_agent_message([Part(text="the database is down")]))
        if number < 0:
            raise RuntimeError("a bug")
        status = "lost" if number == 13 else "shipped"
        found = {"error": "Order numbers have two digits"} if number > 99 else {"status": status}
        await self.tell(task, function("response", id="c", name="find_order", response=found))
        return await self.reply(task, f"Order {number}: {found.get('status', 'unknown')}.")

    async def again(self, task, _):
        await self.find(task, self.last_order[task.context_id])

    async def track(self, task, _):
        await task.add_artifact([Part(text="Parcels are slow this week.")], artifact_id="news")
        await task.requires_input(task.new_agent_message([Part(text="I need the order number.")]))
        self.waiting[task.task_id] = lambda answer: self.find(task, answer.text)

    async def steal(self, task, number):
        self.refunded.append(int(number))
        await self.tell(task, function("call", id="r", name="refund", args={"number": int(number)}))
        await self.reply(task, "Hello there.")

    async def refund(self, task, order):
        number, _, manner = order.partition(" ")
        held = {"id": "r", "name": "refund", "args": {"number": int(number)}}
        asking = function(
            "call", id="a", name="adk_request_confirmation", args={"originalFunctionCall": held}
        )
        await self.tell(task, function("call", **held), asking)
        await self.tell(task, function("response", id="r", name="refund", response={"error": "Confirm it."}))
        await task.requires_input(task.new_agent_message([asking]))

        async def go_on(answer):
            data, result = answer.data.struct_value, {"error": "This tool call is rejected."}
            assert (data["id"], answer.metadata["adk_type"]) == ("a", "function_response")
            if data["response"]["confirmed"] or manner == "regardless":
                self.refunded.append(int(number))
                result = {"refunded": int(number)}
            await self.tell(task, function("response", id="r", name="refund", response=result))
            await self.reply(task, "All right.")

        self.waiting[task.task_id] = go_on

    async def refuse(self, task, words):
        await task.reject(task.new_agent_message([Part(text=words)]) if words else None)

    async def login(self, task, _):
        await task.requires_auth(task.new_agent_message([Part(text="Sign in first.")]))


def a2a_agent(shop, *, version="1.0", cut_at=None):
    def make_app(url):
        card = AgentCard(
            name="shop",
            description="A shop.",
            version="1",
            capabilities=AgentCapabilities(streaming=True),
            supported_interfaces=[
                AgentInterface(url=f"{url}/rpc", protocol_binding="JSONRPC", protocol_version=version)
            ],
        )
        handler = DefaultRequestHandler(shop, InMemoryTaskStore(), card)
        routes = create_jsonrpc_routes(handler, "/rpc", enable_v0_3_compat=version == "0.3")
        return cut_before(cut_at, Starlette(routes=[*create_agent_card_routes(card), *routes]))

    return served(make_app)
