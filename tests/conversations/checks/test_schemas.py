from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from callsheet.conversations.checks.schemas import validator_for
from callsheet.model.case import Tool

names = st.sampled_from("ab")
leaves = st.sampled_from([None, True, 1, 1.0, 1.5, "a", "b"])
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(names, inner), max_leaves=3
)
types = st.sampled_from(["object", "array", "string", "integer", "number", "boolean", ["string", "null"]])
schemas = st.recursive(
    st.fixed_dictionaries(
        {"type": types}, optional={"enum": st.lists(leaves, min_size=1), "minimum": st.just(2)}
    ),
    lambda inner: st.fixed_dictionaries(
        {"type": types},
        optional={
            "items": inner,
            "properties": st.dictionaries(names, inner),
            "required": st.lists(names, unique=True),
        },
    ),
    max_leaves=3,
)


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(value=values, schema=schemas)
def test_the_quick_path_never_disagrees_with_jsonschema(value, schema):
    parameters = {"type": "object", "properties": {"x": schema}}
    violation = validator_for(Tool.of("tool", "", parameters))({"x": value})
    assert (violation is None) == Draft202012Validator(parameters).is_valid({"x": value})
