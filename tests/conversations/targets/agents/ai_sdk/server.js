// A shop's chat route, made with the AI SDK. It prints its address, and ends when its input closes.
// The model's address comes with each request, so that one process serves every test.
import { createServer } from "node:http";
import { json } from "node:stream/consumers";
import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import { convertToModelMessages, stepCountIs, streamText, tool, validateUIMessages } from "ai";
import { z } from "zod";

const order = z.object({ number: z.number().int() });
const tools = {
  find_order: tool({
    inputSchema: order,
    execute: async ({ number }) => {
      if (number > 99) throw new Error("Order numbers have two digits");
      return { number, status: "shipped" };
    },
  }),
  refund: tool({ inputSchema: order, needsApproval: true, execute: async ({ number }) => ({ refunded: number }) }),
  get_location: tool({ inputSchema: z.object({}) }), // The browser runs this one.
};

// As a proxy that gives up does, it ends the response as if all were well.
function cutBefore(marker, response) {
  const write = response.write.bind(response);
  response.write = (piece) => {
    if (Buffer.from(piece).includes(marker)) response.end();
    return response.writableEnded || write(piece);
  };
}

async function chat(request, response) {
  const { messages, modelUrl, cutAt } = await json(request);
  if (cutAt) cutBefore(cutAt, response);
  const result = streamText({
    model: createOpenAICompatible({ name: "google", baseURL: modelUrl, includeUsage: true })("scripted"),
    messages: await convertToModelMessages(await validateUIMessages({ messages, tools })),
    tools,
    stopWhen: stepCountIs(5),
    maxRetries: 0,
    onError: () => {},
  });
  result.pipeUIMessageStreamToResponse(response, {
    onError: (error) => error.message ?? String(error),
    messageMetadata: ({ part }) => (part.type === "finish" ? { totalUsage: part.totalUsage } : undefined),
  });
}

const server = createServer((request, response) =>
  chat(request, response).catch((error) => response.writeHead(400).end(error.message)),
);
server.listen(0, "127.0.0.1", () => console.log(`http://127.0.0.1:${server.address().port}/api/chat`));
process.stdin.on("end", () => process.exit()).resume();
