"""The part of Pipecat's protobuf schema that a caller needs, built without a compiler."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

_Field = descriptor_pb2.FieldDescriptorProto
_MESSAGES: dict[str, dict[str, tuple[int, Any]]] = {
    "Audio": {
        "audio": (3, _Field.TYPE_BYTES),
        "sample_rate": (4, _Field.TYPE_UINT32),
        "num_channels": (5, _Field.TYPE_UINT32),
    },
    "Message": {"data": (1, _Field.TYPE_STRING)},
    "Interruption": {},
    "Frame": {"audio": (2, "Audio"), "message": (4, "Message"), "interruption": (5, "Interruption")},
}


def _frame_class() -> Any:
    file = descriptor_pb2.FileDescriptorProto(name="frames.proto", syntax="proto3")
    for name, fields in _MESSAGES.items():
        message = file.message_type.add(name=name)
        for field, (number, kind) in fields.items():
            typed = (
                {"type": _Field.TYPE_MESSAGE, "type_name": kind} if isinstance(kind, str) else {"type": kind}
            )
            message.field.add(name=field, number=number, **typed)
    pool = descriptor_pool.DescriptorPool()  # Our own, since Pipecat may be loaded in this process too.
    pool.Add(file)
    return message_factory.GetMessageClass(pool.FindMessageTypeByName("Frame"))


Frame = _frame_class()
