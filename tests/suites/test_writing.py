def test_controls_that_reorder_text_are_written_as_escapes():
    assert suite_text({"system": "a\u202eb"}) == 'system: "a\\u202eb"\n'
