"""A streaming chat gateway in front of the sample assistant."""

DEFAULT_PORT = 8790
DEFAULT_TOKEN = "sample-token"
TOKEN_VARIABLE = "ANDROID_TOKEN"
