"""`callsheet fake`."""

from callsheet.cli.parsing import command_app

app = command_app("fake", "Serve a stand-in on loopback.")
app.command("callsheet.cli.fake_services:llm", name="llm", help="A scripted language model.")
app.command("callsheet.cli.fake_services:whisper", name="whisper", help="Scripted speech to text.")
app.command("callsheet.cli.fake_services:tts", name="tts", help="Scripted text to speech.")
app.command("callsheet.cli.fake_nexus:nexus", name="nexus", help="A Nexus credential gateway.")
