"""Ways to break the gateway, each in one respect. The number is the probe's exit code for it."""

from callsheet_sample.faults import FAULTS, Fault

_SUMMARIES = {
    "drops-hello": "closes the connection after hello (3)",
    "status-first": "sends a status before hello.ack (4)",
    "any-token": "accepts a wrong token (5)",
    "never-finishes": "never sends the final message (6)",
    "drops-turn": "closes the connection in mid-answer (7)",
    "damages-upload": "loses the first byte of an upload (8)",
    "repeats-sync": "replays each message twice (8)",
    "refuses-push": "refuses to register a push token (8)",
    "damages-download": "changes a byte of a pulled file (9)",
    "no-updates": "goes from message.start straight to message.stop (10)",
    "no-reasoning": "leaves the reasoning out (11)",
    "no-tool-end": "never sends tool.end (12)",
    "no-commentary": "leaves the commentary out (13)",
    "empty-search": "finds nothing (14)",
    "refuses-create": "refuses to create a channel (15)",
    "refuses-delete": "refuses to delete a channel (16)",
    "loses-jobs": "never delivers a scheduled job (17)",
    "early-receipt": "sends read.receipt before the echo (18)",
    "empty-status": "sends status with an empty payload (19)",
    "resends-answer": "sends the chat's previous answer again at the start of each turn",
}
GATEWAY_FAULTS = {**FAULTS, **{name: Fault(summary) for name, summary in _SUMMARIES.items()}}
